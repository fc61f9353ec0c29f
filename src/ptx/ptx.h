// PTX text as a module. Names are resolved and literals evaluated here; what an instruction means is the engine's job.
#pragma once
#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

// clang-format off
// constant, spelling, bits
#define PTX_TYPES(X) \
    X(PRED,   "pred",   1) \
    X(B8,     "b8",     8) \
    X(B16,    "b16",    16) \
    X(B32,    "b32",    32) \
    X(B64,    "b64",    64) \
    X(B128,   "b128",   128) \
    X(U8,     "u8",     8) \
    X(U16,    "u16",    16) \
    X(U32,    "u32",    32) \
    X(U64,    "u64",    64) \
    X(S8,     "s8",     8) \
    X(S16,    "s16",    16) \
    X(S32,    "s32",    32) \
    X(S64,    "s64",    64) \
    X(U16X2,  "u16x2",  32) \
    X(S16X2,  "s16x2",  32) \
    X(F16,    "f16",    16) \
    X(F16X2,  "f16x2",  32) \
    X(BF16,   "bf16",   16) \
    X(BF16X2, "bf16x2", 32) \
    X(TF32,   "tf32",   32) \
    X(F32,    "f32",    32) \
    X(F32X2,  "f32x2",  64) \
    X(F64,    "f64",    64) \
    X(E4M3,   "e4m3",   8) \
    X(E5M2,   "e5m2",   8) \
    X(E4M3X2, "e4m3x2", 16) \
    X(E5M2X2, "e5m2x2", 16)

typedef enum {
    PTX_NO_TYPE,
#define X(constant, spelling, bits) PTX_##constant,
    PTX_TYPES(X)
#undef X
    PTX_TYPE_COUNT
} PtxType;
// clang-format on

PtxType ptx_type_named(const char *spelling); // "f32"; PTX_NO_TYPE if it is none
unsigned ptx_type_bits(PtxType type);

typedef enum { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM } PtxSpace;

typedef struct PtxVariable PtxVariable;
typedef struct PtxFunction PtxFunction;
typedef struct PtxModule PtxModule;

// A line of the user's source: the innermost inlined frame outside system and toolkit headers.
// Without line information it is the PTX file's own name and line; that counts as a library's if other functions of
// the module have some, since the compiler made this one.
typedef struct {
    const char *file;
    uint32_t line, column;
    bool in_library; // every frame is in such a header, and this is the innermost
} SourcePlace;

// Whether the path is a system or toolkit header, wherever those are installed. It may look at the file system.
bool ptx_is_library_file(const char *path);

// An address within an initial value: (address of the variable or function + addend) >> shift, cut to `bytes` bytes.
typedef struct {
    uint64_t offset;
    const PtxVariable *variable;
    const PtxFunction *function;
    int64_t addend;
    uint8_t bytes, shift;
} PtxRelocation;

struct PtxVariable {
    const char *name;
    PtxSpace space;
    PtxType type;   // of one element
    uint64_t bytes; // 0 for an array of unstated length
    uint32_t alignment;
    bool is_array, is_extern, is_visible, is_managed; // is_visible: .visible, .weak or .common
    const uint8_t *initial;                           // the first initial_bytes bytes; the rest are zero
    uint64_t initial_bytes;
    const PtxRelocation *relocations;
    uint32_t relocation_count;
};

typedef enum {
    PTX_REGISTER, // index
    PTX_INTEGER,  // bits
    PTX_FLOAT32,  // bits: a 0f literal
    PTX_FLOAT64,  // bits: a 0d or decimal literal
    PTX_VARIABLE, // variable, and in `bits` a byte offset (`name+8`, `name[2]`)
    PTX_FUNCTION, // function
    PTX_LABEL,    // index: the instruction that follows it, which may be instruction_count
    PTX_SPECIAL,  // name, such as "%tid.x"; also a .callprototype's or .calltargets' label
    PTX_SINK,     // _
    PTX_VECTOR,   // items: {a, b}, or a register declared .v2 or .v4
    PTX_LIST,     // items: (a, b), or the labels of a .branchtargets
    PTX_PAIR,     // items: a|b
    PTX_ADDRESS,  // items: [register, variable or integer, then any more operands], and in `bits` the byte offset
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated; // !p, or the -a of video instructions
    uint32_t index, item_count;
    uint64_t bits;
    const char *name; // for a register, its selector ("b0", "h1") or NULL
    const PtxVariable *variable;
    const PtxFunction *function;
    const struct PtxOperand *items;
} PtxOperand;

typedef struct {
    const char *text;             // "ld.global.nc.v4.f32"
    const char *opcode;           // "ld"
    const char *const *modifiers; // "global", "nc", "v4", "f32"; "shared::cta" is one
    const PtxOperand *operands;
    const PtxOperand *guard; // a predicate register, or NULL
    uint32_t modifier_count, operand_count;
    uint32_t ptx_line, text_offset; // where it starts in the module's text
    SourcePlace place;
    bool place_is_guess; // the compiler merged it from several lines, and named none
    // A hash of the whole chain of inlined frames, or of the PTX line. Unrolled copies share it; two calls do not.
    uint64_t call_path;
} PtxInstruction;

struct PtxFunction {
    const char *name;
    const PtxModule *module;
    bool is_kernel, is_defined, is_visible;
    // Always variables: parameters declared .reg are refused.
    const PtxVariable *const *parameters, *const *results;
    uint32_t parameter_count, result_count;
    // Only the registers that instructions mention, numbered from 0. Those of nested scopes are distinct.
    const PtxType *register_types;
    uint32_t register_count;
    const PtxInstruction *instructions;
    uint32_t instruction_count;
    uint32_t max_threads[3], required_threads[3]; // .maxntid and .reqntid; zeros if absent
    uint32_t text_start, text_end;                // of the body, braces included
    bool uses_clusters;                           // .explicitcluster or .reqnctapercluster
};

struct PtxModule {
    const char *name, *text;
    uint32_t target;    // 90 for sm_90 and sm_90a
    char target_suffix; // the a, or NUL
    const PtxFunction *const *functions;
    const PtxVariable *const *variables; // at module scope; operands lead to those inside functions
    uint32_t function_count, variable_count;
    Arena arena;
};

// Text past these limits is refused.
enum {
    PTX_MAX_BYTES = 256 << 20, // of text, and also of all initial values together
    PTX_MAX_NESTING = 200,     // of braces, parentheses and operators
    PTX_MAX_OPERANDS = 4096,   // in one list
    PTX_MAX_ITEMS = 8 << 20,   // instructions, operands, names and line records together
    PTX_MAX_FILES = 1 << 16,
};

// Copies both strings. On failure the error starts "name:line: ".
PtxModule *ptx_parse(const char *name, const char *text, size_t length, Error *error);
void ptx_free(PtxModule *module);

// What the parser's files share. Each parse_ function starts at its rule's first token and stops after its last.
#pragma once
#include "base/containers.h"
#include "ptx/lexer.h"
#include "ptx/ptx.h"

#include <setjmp.h>

typedef struct Name Name;

typedef struct Scope {
    struct Scope *outer;
    uint32_t depth;
    size_t first_pending;
    bool closed;
} Scope;

typedef enum { BOUND_REGISTER, BOUND_VARIABLE, BOUND_FUNCTION, BOUND_LABEL } BindingKind;

enum { UNNUMBERED = UINT32_MAX };

// What a name means in one scope.
typedef struct Binding {
    struct Binding *shadowed;
    const Scope *scope;
    BindingKind kind;
    PtxType type;
    uint32_t elements; // of a register: 1 unless it is a vector
    uint32_t count;    // of a range, such as %r<9>
    uint32_t index;    // of a register's first element, once an instruction mentions it
    union {
        PtxVariable *variable;
        PtxFunction *function;
        const PtxOperand *label; // what an operand that names it becomes
    };
} Binding;

// There is one for each spelling.
struct Name {
    const char *text;
    uint32_t length, hash;
    Binding *binding, *range; // innermost first; those of closed scopes are dropped when next looked at
    Name *stem;               // "%r" for "%r12", whose number is 12
    uint32_t number;
    uint32_t dot;             // where the first dot is, or the length
    uint32_t part_count;      // these two are set once it has been an instruction
    const char *const *parts; // the opcode and modifiers
};

// A use of a label, which may be defined later in its scope.
typedef struct {
    PtxOperand *operand;
    Name *name;
    uint32_t line;
} PendingLabel;

typedef struct LineTable LineTable;

typedef struct {
    Lexer lexer;
    Token token;
    PtxModule *module;
    Error *error;
    jmp_buf failed;
    Arena scratch; // dropped when parsing ends
    uint32_t nesting, item_count;
    uint64_t initial_bytes;

    Name **names; // open addressing
    uint32_t name_count, name_capacity;
    Scope *scope;
    LineTable *lines;

    // Growable arrays, reused from one declaration to the next.
    PendingLabel *pending;
    PtxOperand *operands;
    PtxInstruction *instructions;
    PtxType *register_types;
    PtxFunction **functions, **aliases; // aliases: in pairs, each before its target
    PtxVariable **variables, **parameters;
    PtxRelocation *relocations;
    uint8_t *initial;
} Parser;

// ---- parser.c ----

_Noreturn void parser_fail_at(Parser *parser, uint32_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define parser_fail(parser, ...) parser_fail_at(parser, (parser)->token.line, __VA_ARGS__)
_Noreturn void parser_expected(Parser *parser, const char *what);

static inline Token parser_advance(Parser *parser) {
    Token passed = parser->token;
    parser->token = lexer_next(&parser->lexer);
    return passed;
}

static inline bool parser_accept(Parser *parser, TokenKind kind) {
    if (parser->token.kind != kind) return false;
    parser_advance(parser);
    return true;
}

static inline bool parser_accept_text(Parser *parser, const char *spelling) {
    return token_is(parser->token, spelling) && parser_accept(parser, parser->token.kind);
}

Token parser_peek(const Parser *parser);
void parser_expect(Parser *parser, char punctuation);
void parser_nest(Parser *parser); // undo it with parser->nesting--
void parser_count_item(Parser *parser);
void parser_skip_braces(Parser *parser);
void parser_skip_statement(Parser *parser);
// Copies a growable array into the module.
#define PARSER_KEEP(parser, array)                                                                                     \
    arena_copy(&(parser)->module->arena, array, sizeof(typeof(*(array))) * arrlenu(array))

// ---- names.c ----

Name *name_intern(Parser *parser, const char *text, size_t length);
Name *parse_name(Parser *parser);
Binding *name_meaning(Parser *parser, Name *name); // NULL if it is not declared
Binding *name_declare(Parser *parser, Name *name, BindingKind kind);
Binding *name_declare_range(Parser *parser, Name *stem, uint32_t count);
void scope_open(Parser *parser);
void scope_close(Parser *parser); // also settles the uses of its labels

// ---- expression.c ----

typedef struct {
    PtxOperandKind kind; // PTX_INTEGER, PTX_FLOAT32 or PTX_FLOAT64
    bool is_unsigned;
    uint64_t bits;
} Constant;

Constant parse_constant(Parser *parser);
uint64_t parse_integer(Parser *parser);
uint64_t parse_offset(Parser *parser);  // 0 unless a + or - comes next
uint32_t parse_literal(Parser *parser); // one whole number, with no operators
double constant_as_double(Constant constant);

// ---- declarations.c ----

typedef struct {
    bool is_extern, is_visible;
} Linkage;

bool parser_at_declaration(const Parser *parser);
bool parse_attributes(Parser *parser); // whether .managed is among them
void parse_declaration(Parser *parser, Linkage linkage);
const PtxVariable *const *parse_parameters(Parser *parser, uint32_t *count);

// ---- body.c ----

void parse_body(Parser *parser, PtxFunction *function);

// ---- lines.c ----

LineTable *lines_create(Parser *parser);
void lines_destroy(LineTable *lines);
void parse_file_directive(Parser *parser);
void parse_loc_directive(Parser *parser);
void lines_start_function(LineTable *lines);
void lines_mark_instruction(LineTable *lines, PtxInstruction *instruction);
// The marks since the function's start are for these instructions.
void lines_end_function(LineTable *lines, PtxInstruction *instructions, uint32_t count);
void lines_place_instructions(Parser *parser); // at the end, where nvcc puts the file names

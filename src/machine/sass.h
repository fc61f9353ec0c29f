// Assembling part of a module, and reading the machine code back.
#pragma once
#include "machine/machine.h"

typedef enum { SASS_OTHER, SASS_LOAD, SASS_STORE, SASS_ATOMIC, SASS_VOTE, SASS_BRANCH } SassKind;

typedef struct {
    const PtxInstruction *source; // the PTX that it came from; for merged accesses, one of them
    const SourcePlace *place;     // the source's, or if that has no line, that of the machine code before it
    SassKind kind;
    PtxSpace space;
    MachineLanes lanes;
    uint32_t width;
    int32_t offset;
    uint32_t number, branches_before, loops_before; // in the order of the machine code
} SassInstruction;

typedef struct {
    const SassInstruction *begin, *end;
} Span;

// The text given to ptxas has at most one instruction on a line.
typedef struct {
    const PtxInstruction *instruction;
    uint32_t line, last_line;
} NumberedInstruction;

typedef struct {
    const char *log, *listing;           // what ptxas and nvdisasm printed
    const NumberedInstruction *numbered; // in order
    size_t numbered_count;
} Assembly;

typedef struct {
    const PtxModule *module;
    const PtxFunction *kernel; // NULL for just the device functions
    bool relocatable, wants_listing;
} AssemblyRequest;

bool machine_assemble(Assembly *result, Arena *arena, const MachineTools *tools, AssemblyRequest request, Error *error);

// The last instruction that starts on the line or before it, or NULL.
const NumberedInstruction *sass_instruction_on(const Assembly *assembly, uint32_t line);
uint32_t sass_registers(const Assembly *assembly, const char *kernel);
// A growable array, in the order of the PTX text, without other kernels' code.
SassInstruction *sass_read(const Assembly *assembly, const char *kernel);
// Takes the part of such code that came from text before `offset` off its front.
Span sass_take_before(Span *code, uint32_t offset);

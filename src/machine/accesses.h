// The PTX side of a memory access.
#pragma once
#include "machine/sass.h"

enum { LONGEST_LOOP = 400 }; // instructions: ptxas unrolls only short loops
enum { NO_TARGET = UINT32_MAX, NO_WRITER = UINT32_MAX };

bool has_opcode_of(const PtxInstruction *instruction, const char *opcode);
uint32_t branch_target(const PtxInstruction *instruction);
// The last instruction from `first` on, and before `end`, whose result is the register.
uint32_t last_writer(const PtxFunction *function, uint32_t first, uint32_t end, uint32_t index);
// Follows a register back from before instruction `at` to `first`, through moves and added constants.
bool trace_back(const PtxFunction *function, uint32_t first, uint32_t at, uint32_t *index, int64_t *offset);

typedef struct {
    SassKind kind; // SASS_OTHER unless it loads, stores or updates global, shared, local or generic memory
    PtxSpace space;
    uint32_t width;
    const PtxOperand *base;
    int64_t offset;
} PtxAccess;

PtxAccess access_of(const PtxInstruction *instruction);
bool access_performed_by(PtxAccess access, const SassInstruction *machine);
bool access_shares_base(PtxAccess a, PtxAccess b);

// False if ptxas is known to keep each of the function's accesses as it is, which saves running nvdisasm.
bool accesses_may_change(const PtxFunction *function);

typedef struct {
    uint32_t first, last; // instructions
    uint32_t step;        // bytes
} Stream;

// Whether the instruction is in a loop whose accesses, with its base, sweep memory without gaps.
bool access_in_stream(const PtxFunction *function, uint32_t index, Stream *stream);

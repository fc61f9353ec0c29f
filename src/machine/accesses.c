#include "machine/accesses.h"

#include "base/containers.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_EXPRESSION = 6 };

bool has_opcode_of(const PtxInstruction *instruction, const char *opcode) {
    return !strcmp(instruction->opcode, opcode);
}

uint32_t branch_target(const PtxInstruction *instruction) {
    bool is_branch = instruction->operand_count == 1 && instruction->operands->kind == PTX_LABEL;
    return is_branch ? instruction->operands->index : NO_TARGET;
}

static bool is_register(const PtxOperand *operand, uint32_t index) {
    return operand->kind == PTX_REGISTER && operand->index == index;
}

uint32_t last_writer(const PtxFunction *function, uint32_t first, uint32_t end, uint32_t index) {
    for (uint32_t i = end; i-- > first;)
        if (function->instructions[i].operand_count > 1 && is_register(function->instructions[i].operands, index))
            return i;
    return NO_WRITER;
}

bool trace_back(const PtxFunction *function, uint32_t first, uint32_t at, uint32_t *index, int64_t *offset) {
    while ((at = last_writer(function, first, at, *index)) != NO_WRITER) {
        const PtxInstruction *writer = &function->instructions[at];
        bool adds =
            has_opcode_of(writer, "add") && writer->operand_count == 3 && writer->operands[2].kind == PTX_INTEGER;
        if (!(adds || has_opcode_of(writer, "mov")) || writer->guard || writer->operands[1].kind != PTX_REGISTER)
            return false;
        if (adds) *offset += (int32_t)writer->operands[2].bits;
        *index = writer->operands[1].index;
    }
    return true;
}

PtxAccess access_of(const PtxInstruction *instruction) {
    PtxAccess access = {0};
    if (has_opcode_of(instruction, "ld") || has_opcode_of(instruction, "ldu")) access.kind = SASS_LOAD;
    if (has_opcode_of(instruction, "st")) access.kind = SASS_STORE;
    if (has_opcode_of(instruction, "atom") || has_opcode_of(instruction, "red")) access.kind = SASS_ATOMIC;
    if (!access.kind) return access;

    uint32_t count = 1;
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        if (!strncmp(modifier, "param", strlen("param")) || !strcmp(modifier, "const")) return (PtxAccess){0};
        if (!strcmp(modifier, "global")) access.space = PTX_GLOBAL;
        if (!strncmp(modifier, "shared", strlen("shared"))) access.space = PTX_SHARED;
        if (!strcmp(modifier, "local")) access.space = PTX_LOCAL;
        if (modifier[0] == 'v' && modifier[1] && !modifier[2]) count = modifier[1] - '0';
        PtxType type = ptx_type_named(modifier);
        if (type) access.width = ptx_type_bits(type) / 8;
    }
    access.width *= count;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind != PTX_ADDRESS) continue;
        access.base = instruction->operands[i].items;
        access.offset = (int64_t)instruction->operands[i].bits;
    }
    return access.base && access.width ? access : (PtxAccess){0};
}

// Spills of registers carry the line of whatever they are next to.
bool access_performed_by(PtxAccess access, const SassInstruction *machine) {
    return machine->kind == access.kind && (machine->space == access.space || !machine->space || !access.space);
}

bool access_shares_base(PtxAccess a, PtxAccess b) {
    return a.kind && a.kind == b.kind && a.space == b.space && a.base->kind == b.base->kind &&
           a.base->index == b.base->index && a.base->variable == b.base->variable;
}

static void count_mentions(uint32_t *mentions, const PtxOperand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_REGISTER) mentions[operands[i].index]++;
        count_mentions(mentions, operands[i].items, operands[i].item_count);
    }
}

typedef struct {
    uint32_t width;
    int64_t loaded_offset;
    bool loaded;
} BaseUse;

// Global scalars stay as they are, unless one is unused or repeated, or a wider one shows a base to be aligned.
static bool may_change(const PtxInstruction *instruction, const uint32_t *mentions, BaseUse *uses) {
    PtxAccess access = access_of(instruction);
    if (!access.kind) return false;
    if (instruction->place_is_guess) return true;
    if (access.space != PTX_GLOBAL || access.kind == SASS_ATOMIC || access.base->kind != PTX_REGISTER) return true;
    BaseUse *use = &uses[access.base->index];
    if (use->width && use->width != access.width) return true;
    use->width = access.width;
    if (access.kind != SASS_LOAD) return false;

    const PtxOperand *result = instruction->operands;
    bool is_repeated = use->loaded && use->loaded_offset == access.offset;
    *use = (BaseUse){access.width, access.offset, true};
    return is_repeated || result->kind != PTX_REGISTER || mentions[result->index] == 1;
}

bool accesses_may_change(const PtxFunction *function) {
    Arena arena = {0};
    uint32_t *mentions = ARENA_NEW(&arena, uint32_t, function->register_count);
    BaseUse *uses = ARENA_NEW(&arena, BaseUse, function->register_count);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        count_mentions(mentions, function->instructions[i].operands, function->instructions[i].operand_count);
    bool changes = false;
    for (uint32_t i = 0; i < function->instruction_count && !changes; i++)
        changes = may_change(&function->instructions[i], mentions, uses);
    arena_release(&arena);
    return changes;
}

static bool find_loop(const PtxFunction *function, uint32_t index, Stream *loop) {
    for (uint32_t last = index; last < MIN(function->instruction_count, index + LONGEST_LOOP); last++) {
        *loop = (Stream){.first = branch_target(&function->instructions[last]), .last = last};
        if (loop->first > index) continue;
        return last - loop->first < LONGEST_LOOP;
    }
    return false;
}

// How much the operand grows in each round, wrapping like an address. False if that is not plainly constant.
static bool find_step(const PtxFunction *function, const Stream *loop, const PtxOperand *of, int depth,
                      uint32_t *step) {
    *step = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): ptxas has accepted the instruction, so it has its operands
    uint32_t writer = of->kind == PTX_REGISTER ? last_writer(function, loop->first, loop->last, of->index) : NO_WRITER;
    if (writer == NO_WRITER) return true;

    uint32_t carried = of->index;
    int64_t added = 0;
    if (trace_back(function, loop->first, loop->last, &carried, &added) && carried == of->index) {
        *step = added;
        return true;
    }
    const PtxInstruction *maker = &function->instructions[writer];
    const PtxOperand *a = &maker->operands[1], *b = maker->operand_count == 3 ? a + 1 : NULL;
    bool by_constant = b && b->kind == PTX_INTEGER;
    uint32_t other = 0;
    if (depth == DEEPEST_EXPRESSION || !find_step(function, loop, a, depth + 1, step)) return false;
    if (has_opcode_of(maker, "add") && b && find_step(function, loop, b, depth + 1, &other))
        *step += other;
    else if (has_opcode_of(maker, "shl") && by_constant)
        *step <<= b->bits % 32;
    else if (has_opcode_of(maker, "mul") && by_constant)
        *step *= b->bits;
    else
        return has_opcode_of(maker, "mov") || has_opcode_of(maker, "cvt");
    return true;
}

bool access_in_stream(const PtxFunction *function, uint32_t index, Stream *stream) {
    PtxAccess access = access_of(&function->instructions[index]);
    uint32_t step, swept = 0;
    if (!find_loop(function, index, stream) || !find_step(function, stream, access.base, 0, &step)) return false;
    stream->step = MIN(step, -step);
    for (uint32_t i = stream->first; i <= stream->last; i++) {
        PtxAccess other = access_of(&function->instructions[i]);
        if (access_shares_base(access, other)) swept += other.width;
    }
    return swept == stream->step;
}

// Tells a function's local arrays apart. Compilers put them all in one variable, and start each one's address by adding
// its offset to that variable's; so those offsets are the arrays' bounds, and an address remembers which it came from.
#include "engine/decode/draft.h"

#include "base/containers.h"

static const PtxVariable *depot_in(Lowering *lowering, const PtxOperand *operand) {
    if (operand->kind == PTX_VARIABLE)
        return operand->variable->space == PTX_LOCAL && !operand->bits ? operand->variable : NULL;
    return operand->kind == PTX_REGISTER ? hmget(lowering->depots, operand->index) : NULL;
}

void note_stack_array(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    const PtxOperand *operands = instruction->operands;
    if (instruction->operand_count < 2 || operands[0].kind != PTX_REGISTER) return;
    const PtxVariable *depot = depot_in(lowering, &operands[1]);
    if (!depot || strncmp(depot->name, "__local_depot", strlen("__local_depot")) != 0) return;
    Body *body = lowering->body;
    last_draft(lowering)->stack_arrays = ANY_STACK_ARRAY;
    if (!strcmp(instruction->opcode, "mov") || !strcmp(instruction->opcode, "cvta"))
        hmput(lowering->depots, operands[0].index, depot);
    if (strcmp(instruction->opcode, "add") != 0 || operands[2].kind != PTX_INTEGER || operands[2].bits >= depot->bytes)
        return;

    StackRange whole = stack_range(lowering, depot);
    StackRange added = {whole.offset + operands[2].bits, whole.bytes - operands[2].bits};
    ptrdiff_t number = arrlen(body->stack_arrays);
    for (ptrdiff_t k = 0; k < arrlen(body->stack_arrays); k++) {
        StackRange *other = &body->stack_arrays[k];
        if (other->offset == added.offset) number = k;
        if (other->offset < added.offset) other->bytes = MIN(other->bytes, added.offset - other->offset);
        if (other->offset > added.offset) added.bytes = MIN(added.bytes, other->offset - added.offset);
    }
    if (number == MAX_STACK_ARRAYS) return;
    if (number == arrlen(body->stack_arrays)) arrput(body->stack_arrays, added);
    last_draft(lowering)->stack_arrays = 1ULL << number;
}

void bound_stack_site(const Body *body, Site *site, uint64_t arrays) {
    const Function *function = body->function;
    site->stack_start = CALLERS_STACKS;
    site->stack_end = (int32_t)(site->is_call_parameter ? function->stack_bytes : function->array_bytes);
    if (!arrays || arrays & ANY_STACK_ARRAY) return;
    site->stack_start = INT32_MAX;
    site->stack_end = 0;
    for (; arrays; arrays &= arrays - 1) {
        StackRange array = body->stack_arrays[__builtin_ctzll(arrays)];
        site->stack_start = MIN(site->stack_start, (int32_t)array.offset);
        site->stack_end = MAX(site->stack_end, (int32_t)(array.offset + array.bytes));
    }
}

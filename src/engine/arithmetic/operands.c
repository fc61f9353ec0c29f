#include "engine/arithmetic/arithmetic.h"

bool is_signed(PtxType type) {
    return type == PTX_S8 || type == PTX_S16 || type == PTX_S32 || type == PTX_S64 || type == PTX_S16X2;
}

bool is_integer(PtxType type) { return type >= PTX_B8 && type <= PTX_S64 && type != PTX_B128; }
bool is_bfloat(PtxType type) { return type == PTX_BF16 || type == PTX_BF16X2; }
bool is_half(PtxType type) { return type == PTX_F16 || type == PTX_F16X2 || is_bfloat(type); }

bool is_pair(PtxType type) {
    return type == PTX_F16X2 || type == PTX_BF16X2 || type == PTX_U16X2 || type == PTX_S16X2 || type == PTX_E4M3X2 ||
           type == PTX_E5M2X2;
}

IntegerForm integer_form(Lowering *lowering, PtxType type) {
    if (!is_integer(type)) {
        refuse(lowering, NULL);
        return FORM_U32;
    }
    return (ptx_type_bits(type) == 64 ? FORM_U64 : FORM_U32) + is_signed(type);
}

bool has_opcode(const Lowering *lowering, const char *opcode) {
    return strcmp(current_instruction(lowering)->opcode, opcode) == 0;
}

Value source_at(Lowering *lowering, uint32_t position, PtxType type) {
    return source(lowering, operand(lowering, position), type);
}

Value extended_source_at(Lowering *lowering, uint32_t position, PtxType type) {
    const PtxOperand *from = operand(lowering, position);
    if (!is_integer(type) || ptx_type_bits(type) >= 32) return source(lowering, from, type);
    if (from->kind != PTX_INTEGER)
        return emit_extend(lowering, temporary(lowering, ROW_32), source(lowering, from, type), type);
    uint32_t spare = 32 - ptx_type_bits(type), raised = (uint32_t)from->bits << spare;
    return word(lowering, is_signed(type) ? (uint32_t)((int32_t)raised >> spare) : raised >> spare);
}

Value destination(Lowering *lowering, PtxType type) { return result(lowering, operand(lowering, 0), type); }

Value destination_if(Lowering *lowering, bool is_last, PtxType type) {
    return is_last ? destination(lowering, type) : temporary(lowering, row_kind(type));
}

Value word(Lowering *lowering, uint32_t bits) { return constant(lowering, ROW_32, bits); }

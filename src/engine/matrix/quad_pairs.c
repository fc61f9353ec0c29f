// Volta's mma.m8n8k4 on halves: four separate products, each in lanes 4q to 4q + 3 and the four that are 16 above.
// Later cards run it as ordinary fused multiply-adds.
#include "engine/arithmetic/float_formats.h"
#include "engine/dependence.h"
#include "engine/matrix/product.h"

enum { DEPTH = 4, OUTPUTS = 8 }; // in each lane

typedef struct {
    uint32_t lane, index; // the index counts elements across the lane's registers
} Holder;

typedef struct {
    uint32_t row, column;
} Cell;

static uint32_t lane_of(uint32_t member, uint32_t line, uint32_t within) {
    return (member & 12) + line / 4 * 16 + within;
}

// Of A's row or B's column `line`, for the product that lane `member` takes part in.
static Holder factor_holder(uint32_t member, uint32_t line, uint32_t k, bool lane_has_line) {
    return lane_has_line ? (Holder){lane_of(member, line, line % 4), k} : (Holder){lane_of(member, line, k), line % 4};
}

static Cell output_cell(const Fragment *d, uint32_t lane, uint32_t index) {
    if (d->element == ELEMENT_F16) return (Cell){lane / 16 * 4 + lane % 4, index};
    return (Cell){lane / 16 * 4 + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
}

static Holder addend_holder(const Fragment *c, uint32_t member, Cell cell) {
    if (c->element == ELEMENT_F16) return (Holder){lane_of(member, cell.row, cell.row % 4), cell.column};
    return (Holder){lane_of(member, cell.row, (cell.row & 1) + (cell.column & 2)), (cell.column & 5) + (cell.row & 2)};
}

static float element_at(Warp *warp, const Slot *slots, const Fragment *fragment, Holder holder) {
    if (fragment->element == ELEMENT_F32) return ((const float *)row(warp, slots[holder.index]))[holder.lane];
    return half_to_float(((const uint16_t *)row(warp, slots[holder.index / 2]))[2 * holder.lane + holder.index % 2]);
}

static Mask lane_if_in(const Fragment *fragment, Holder holder, uint32_t source) {
    return holder.index * fragment->bits / 32 == source ? 1U << holder.lane : 0;
}

static Mask lanes_of_quad_pair(const Op *op, uint32_t result, uint32_t lane, uint32_t source) {
    const Product *product = op->data;
    uint32_t in_register = 32 / product->d.bits, b = product->a.registers, c = b + product->b.registers;
    Mask lanes = 0;
    for (uint32_t index = result * in_register; index < (result + 1) * in_register; index++) {
        Cell cell = output_cell(&product->d, lane, index);
        lanes |= lane_if_in(&product->c, addend_holder(&product->c, lane, cell), source - c);
        for (uint32_t k = 0; k < DEPTH; k++)
            lanes |= lane_if_in(&product->a, factor_holder(lane, cell.row, k, !product->a_by_columns), source) |
                     lane_if_in(&product->b, factor_holder(lane, cell.column, k, product->b_by_columns), source - b);
    }
    return lanes;
}

const Op *multiply_in_quad_pairs(Warp *warp, const Op *op, Mask mask) {
    const Product *product = op->data;
    uint32_t registers[OUTPUTS][WARP_SIZE] = {0};
    EACH_LANE (lane)
        for (uint32_t index = 0; index < OUTPUTS; index++) {
            Cell cell = output_cell(&product->d, lane, index);
            float sum = product->d.element == ELEMENT_F16 ? -0.0F : 0.0F;
            for (uint32_t k = 0; k < DEPTH; k++) // products of halves are exact
                sum += element_at(warp, a_slots(op), &product->a,
                                  factor_holder(lane, cell.row, k, !product->a_by_columns)) *
                       element_at(warp, b_slots(op), &product->b,
                                  factor_holder(lane, cell.column, k, product->b_by_columns));
            sum += element_at(warp, c_slots(op), &product->c, addend_holder(&product->c, lane, cell));
            if (product->d.element == ELEMENT_F16)
                registers[index / 2][lane] |= (uint32_t)float_to_half(sum) << index % 2 * 16;
            else
                registers[index][lane] = bits_of_float(canonical(sum));
        }
    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, lanes_of_quad_pair);
    for (uint32_t at = 0; at < product->d.registers; at++)
        commit(warp, op, op->detail->slots[at], registers[at], sizeof(uint32_t), mask);
    return op + 1;
}

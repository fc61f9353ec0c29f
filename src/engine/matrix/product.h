// D = A * B + C. An op's results are D's registers, its sources those of A, B and C, and its data a Product.
#pragma once
#include "engine/lanes.h"
#include "engine/matrix/matrix.h"

typedef struct {
    Fragment a, b, c, d;
    uint32_t steps;                  // of the tensor core, each for an equal share of k
    bool saturates, uses_and;        // of integers, and of bits
    bool a_by_columns, b_by_columns; // of Volta's m8n8k4
} Product;

Handler multiply_floats, multiply_doubles, multiply_integers, multiply_in_quad_pairs;

ALWAYS_INLINE const Slot *a_slots(const Op *op) { return op->detail->slots + op->detail->result_count; }
ALWAYS_INLINE const Slot *b_slots(const Op *op) { return a_slots(op) + ((const Product *)op->data)->a.registers; }
ALWAYS_INLINE const Slot *c_slots(const Op *op) { return b_slots(op) + ((const Product *)op->data)->b.registers; }

#include "base/containers.h"
#include "engine/matrix/matrix.h"

#define ELEMENT_NAMES "f16 bf16 tf32 f32 e4m3 e5m2 f64 s32 s8 u8 s4 u4 b1"
static const uint32_t ELEMENT_BITS[] = {16, 16, 32, 32, 8, 8, 64, 32, 8, 8, 4, 4, 1};

#define SHAPE_NAMES                                                                                                    \
    "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256 m16n16k8 "         \
    "m16n16k16 m32n8k16 m8n32k16"
static const Shape SHAPES[] = {{8, 8, 4},    {8, 8, 16},  {8, 8, 32},   {8, 8, 128}, {16, 8, 4},
                               {16, 8, 8},   {16, 8, 16}, {16, 8, 32},  {16, 8, 64}, {16, 8, 128},
                               {16, 8, 256}, {16, 16, 8}, {16, 16, 16}, {32, 8, 16}, {8, 32, 16}};

Element take_element(Lowering *lowering) {
    int choice = take_one_of(lowering, ELEMENT_NAMES);
    if (choice < 0) refuse(lowering, NULL);
    return MAX(choice, 0);
}

Shape take_shape(Lowering *lowering) {
    int choice = take_one_of(lowering, SHAPE_NAMES);
    if (choice < 0) refuse(lowering, NULL);
    return SHAPES[MAX(choice, 0)];
}

Fragment describe_fragment(Lowering *lowering, Matrix matrix, Shape shape, Element element) {
    bool transposed = shape.n == 32;
    Fragment fragment = {.element = element, .bits = ELEMENT_BITS[element], .tile_registers = 1};
    uint32_t lines = matrix == MATRIX_A ? shape.m : shape.n, length = shape.k;
    fragment.run = MAX(32 / fragment.bits, 1);
    fragment.lines_are_rows = matrix == MATRIX_A;
    bool is_accumulator = element == ELEMENT_F32 || element == ELEMENT_S32;
    bool fits = is_accumulator == (matrix == MATRIX_C) || element == ELEMENT_F16 || element == ELEMENT_F64;
    if (matrix == MATRIX_C) {
        lines = transposed ? shape.n : shape.m;
        length = transposed ? shape.m : shape.n;
        fragment.run = 2;
        fragment.tile_registers = element == ELEMENT_F16 ? 1 : 2;
        fragment.lines_are_rows = !transposed;
    }
    fragment.down = lines / TILE_LINES;
    fragment.along = length / (LANES_IN_LINE * fragment.run);
    fragment.in_pairs = fragment.down > 1 && (matrix != MATRIX_B || transposed);
    fragment.registers = fragment.down * fragment.along * fragment.tile_registers;
    if (!fits || fragment.registers == 0 || fragment.registers > MAX_FRAGMENT_REGISTERS) {
        refuse(lowering, "the type does not go with the shape");
        fragment.down = fragment.along = fragment.registers = 0;
    }
    return fragment;
}

PtxType register_type(const Fragment *fragment) { return fragment->element == ELEMENT_F64 ? PTX_B64 : PTX_B32; }

uint32_t wmma_register_count(const Fragment *fragment, Matrix matrix) {
    return matrix != MATRIX_C && fragment->element == ELEMENT_F16 ? MAX_FRAGMENT_REGISTERS : fragment->registers;
}

void take_sync_aligned(Lowering *lowering) {
    take(lowering, "sync");
    take(lowering, "aligned");
    emit_converge(lowering);
}

const PtxOperand *fragment_operand(Lowering *lowering, uint32_t position, uint32_t count) {
    const PtxOperand *vector = operand(lowering, position);
    if ((vector->kind == PTX_VECTOR ? vector->item_count : 1) != count)
        refuse(lowering, "a fragment has the wrong number of registers");
    return vector;
}

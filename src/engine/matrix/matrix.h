// Matrix fragments, as the cards since Turing hold them.
//
// A fragment is made of tiles of 8 lines. Lanes 4g to 4g + 3 hold line g, each with an equal run of its elements.
// A line is a row of A, a column of B, or a row of C and D. For the shape m8n32k16 the hardware multiplies the
// transposes, so A and B change places and a line of C is a column.
#pragma once
#include "engine/decode/lower.h"

enum { TILE_LINES = 8, LANES_IN_LINE = 4, MAX_FRAGMENT_REGISTERS = 8 };

// In the order of ELEMENT_NAMES.
typedef enum {
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_TF32,
    ELEMENT_F32,
    ELEMENT_E4M3,
    ELEMENT_E5M2,
    ELEMENT_F64,
    ELEMENT_S32,
    ELEMENT_S8,
    ELEMENT_U8,
    ELEMENT_S4,
    ELEMENT_U4,
    ELEMENT_B1,
} Element;

typedef struct {
    uint32_t m, n, k;
} Shape;

typedef enum { MATRIX_A, MATRIX_B, MATRIX_C } Matrix;

typedef struct {
    Element element;
    uint32_t bits;           // of an element
    uint32_t run;            // elements that a lane has in one tile
    uint32_t down, along;    // tiles across the lines, and along them
    uint32_t tile_registers; // 1, or 2 for an accumulator wider than f16
    uint32_t registers;      // not counting repeats
    bool lines_are_rows;
    bool in_pairs; // tiles go down two at a time before they go along
} Fragment;

// ---- fragments.c ----

Element take_element(Lowering *lowering);
Shape take_shape(Lowering *lowering);
// Refuses a shape that the element does not fit, and then returns a fragment with no tiles.
Fragment describe_fragment(Lowering *lowering, Matrix matrix, Shape shape, Element element);
PtxType register_type(const Fragment *fragment);
void take_sync_aligned(Lowering *lowering); // and waits for the whole warp
// The vector operand at `position`, which must hold `count` registers.
const PtxOperand *fragment_operand(Lowering *lowering, uint32_t position, uint32_t count);
uint32_t wmma_register_count(const Fragment *fragment, Matrix matrix); // repeats too

// The tile's place among the fragment's.
ALWAYS_INLINE uint32_t tile_number(const Fragment *fragment, uint32_t down, uint32_t along) {
    return fragment->in_pairs ? (down / 2 * fragment->along + along) * 2 + down % 2 : down * fragment->along + along;
}

// ---- The rules ----

void lower_ldmatrix(Lowering *lowering);
void lower_stmatrix(Lowering *lowering);
void lower_movmatrix(Lowering *lowering);
void lower_wmma_load(Lowering *lowering);
void lower_wmma_store(Lowering *lowering);
void lower_mma(Lowering *lowering);
void lower_wmma_mma(Lowering *lowering);

// One step of an H100's tensor core on floats: an 8 by 8 tile of dot products, bit for bit.
#pragma once
#include "engine/lanes.h"
#include "engine/matrix/matrix.h"

enum { TILE_SIZE = TILE_LINES * TILE_LINES, MAX_DEPTH = 16 };

// A loop that is one vector. The pragma keeps the compiler from unrolling it before it sees that.
#define EACH_COLUMN(column) _Pragma("GCC unroll 1") for (int column = 0; column < TILE_LINES; column++)

// Eight lines of A or B. Zero-filled beyond the depth in use.
typedef struct {
    _Alignas(ROW_ALIGNMENT) float values[TILE_LINES * MAX_DEPTH]; // A's by line and then k; B's by k and then line
    int32_t exponents[TILE_LINES * MAX_DEPTH];
    bool is_extreme; // a product might not fit a float
} Panel;

// Fills in the rest of a panel from its values. Subnormals have the least exponent of their own format.
void measure_panel(Panel *panel, int32_t least_exponent);

// tile += a * b, where the tile holds floats, or if `as_halves` floats that stand for halves.
void accumulate_tile(float tile[TILE_SIZE], const Panel *a, const Panel *b, uint32_t depth, bool as_halves);

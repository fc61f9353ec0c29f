// The hardware does not add products one by one. It aligns them all, and the accumulator, to the largest exponent,
// cuts each to 25 bits after the point, and adds them exactly. A product's exponent is the sum of its factors'.
// The total is cut to a float, or rounded to the nearest half.
#include "engine/matrix/tensor_core.h"

#include "base/containers.h"
#include "engine/arithmetic/half_rows.h"

enum { KEPT_BITS = 25, EXPONENT_OF_ZERO = -1000, LEAST_ALIGNMENT = -133 };

ALWAYS_INLINE int32_t exponent_of(float value, int32_t least) {
    int32_t magnitude = (int32_t)(bits_of_float(value) & ~FLOAT_SIGN);
    return magnitude ? MAX((magnitude >> 23) - 127, least) : EXPONENT_OF_ZERO;
}

void measure_panel(Panel *panel, int32_t least_exponent) {
    int32_t extreme = 0;
    for (int at = 0; at < TILE_LINES * MAX_DEPTH; at++) {
        int32_t exponent = panel->exponents[at] = exponent_of(panel->values[at], least_exponent);
        extreme |= -((exponent > 60) | ((exponent < -50) & (exponent > EXPONENT_OF_ZERO)));
    }
    panel->is_extreme = extreme;
}

ALWAYS_INLINE void find_alignments(int32_t *restrict largest, const Panel *a, const Panel *b, int depth) {
    for (int line = 0; line < TILE_LINES; line++) EACH_COLUMN(column) {
            int32_t most = largest[line * TILE_LINES + column];
#pragma GCC unroll 16
            for (int k = 0; k < depth; k++)
                most = MAX(most, a->exponents[line * MAX_DEPTH + k] + b->exponents[k * TILE_LINES + column]);
            largest[line * TILE_LINES + column] = most;
        }
}

// In units of the last kept bit. Sixteen terms under 2^27 fit an integer.
ALWAYS_INLINE void add_products(double *restrict sums, const int32_t *largest, const Panel *a, const Panel *b,
                                int depth) {
    for (int line = 0; line < TILE_LINES; line++) EACH_COLUMN(column) {
            int32_t raise = MIN(KEPT_BITS - largest[line * TILE_LINES + column], 127), sum = 0;
            float scale = float_of_bits((uint32_t)(raise + 127) << 23);
#pragma GCC unroll 16
            for (int k = 0; k < depth; k++)
                sum += (int32_t)(a->values[line * MAX_DEPTH + k] * b->values[k * TILE_LINES + column] * scale);
            sums[line * TILE_LINES + column] = sum;
        }
}

static void add_extreme_products(double *restrict sums, const int32_t *largest, const Panel *a, const Panel *b,
                                 int depth) {
    for (int at = 0; at < TILE_SIZE; at++) sums[at] = 0;
    for (int line = 0; line < TILE_LINES; line++)
        for (int k = 0; k < depth; k++) EACH_COLUMN(column) {
                int at = line * TILE_LINES + column;
                double product = (double)a->values[line * MAX_DEPTH + k] * b->values[k * TILE_LINES + column];
                sums[at] += trunc(product * two_to_the(KEPT_BITS - largest[at]));
            }
}

ALWAYS_INLINE void add_aligned(double *sums, int32_t *largest, const Panel *a, const Panel *b, int depth) {
    find_alignments(largest, a, b, depth);
    if (a->is_extreme || b->is_extreme)
        add_extreme_products(sums, largest, a, b, depth);
    else
        add_products(sums, largest, a, b, depth);
}

void accumulate_tile(float tile[TILE_SIZE], const Panel *a, const Panel *b, uint32_t depth, bool as_halves) {
    _Alignas(ROW_ALIGNMENT) int32_t largest[TILE_SIZE];
    _Alignas(ROW_ALIGNMENT) double sums[TILE_SIZE];
    int32_t least = as_halves ? 1 - HALF_FORMAT.bias : FLT_MIN_EXP - 1;
    for (int at = 0; at < TILE_SIZE; at++) largest[at] = MAX(exponent_of(tile[at], least), LEAST_ALIGNMENT);
    if (depth == MAX_DEPTH)
        add_aligned(sums, largest, a, b, MAX_DEPTH);
    else if (depth == MAX_DEPTH / 2)
        add_aligned(sums, largest, a, b, MAX_DEPTH / 2);
    else
        add_aligned(sums, largest, a, b, MAX_DEPTH / 4);

    for (int at = 0; at < TILE_SIZE; at++) {
        double units = sums[at] + trunc(tile[at] * two_to_the(KEPT_BITS - largest[at]));
        double total = units * two_to_the(largest[at] - KEPT_BITS);
        float nearest = (float)total;
        uint32_t overshot = (fabs((double)nearest) > fabs(total)) & (fabs(total) < 0x1p128);
        uint32_t sticky = as_halves & (nearest != total);
        tile[at] = canonical(float_of_bits((bits_of_float(nearest) - overshot) | sticky));
    }
    if (!as_halves) return;
    uint16_t halves[TILE_SIZE];
    floats_to_halves(halves, tile, TILE_SIZE);
    halves_to_floats(tile, halves, TILE_SIZE);
    for (int at = 0; at < TILE_SIZE; at++) tile[at] += 0; // a sum too small for a half is +0
}

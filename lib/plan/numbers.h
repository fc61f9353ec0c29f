/* Integer helpers for the planner. */
#ifndef WW_NUMBERS_H
#define WW_NUMBERS_H

#include "plan.h"

#include <stdlib.h>

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }
static inline int log2_down(int64_t a) { return 63 - __builtin_clzll((uint64_t)a); }

/* The largest power of two, up to `limit`, that divides all the numbers that were or-ed into `bits`. */
static inline int64_t common_alignment(int64_t bits, int64_t limit) { return (bits | limit) & -(bits | limit); }

/* Granlund and Montgomery's method, for 1 <= value < 2^31. */
static inline ww_divisor make_divisor(int64_t value) {
    if (value <= 1) return (ww_divisor){1, 0, 0};
    const uint32_t shift = (uint32_t)log2_down(value - 1) + 1;
    const uint64_t excess = ((uint64_t)1 << shift) - (uint64_t)value;
    return (ww_divisor){(uint32_t)value, (uint32_t)((excess << 32) / (uint64_t)value + 1), shift};
}

/* Sorts a few indices by rising key, keeping the order of equals. */
static inline void sort_by_key(int *indices, int count, const int64_t *key) {
    for (int i = 1; i < count; i++) {
        const int index = indices[i];
        int at = i;
        for (; at > 0 && key[indices[at - 1]] > key[index]; at--) indices[at] = indices[at - 1];
        indices[at] = index;
    }
}

#endif

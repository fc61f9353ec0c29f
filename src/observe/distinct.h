// Finding the distinct values among a warp's lanes, in loops that vectorise.
#pragma once
#include "engine/lanes.h"

// Inactive lanes take the last active lane's key, so they add no new one and leave a ragged tail in order.
ALWAYS_INLINE void fill_inactive(uint32_t keys[WARP_SIZE], Mask mask) {
    if (mask == ALL_LANES) return;
    uint32_t last = keys[WARP_SIZE - 1 - __builtin_clz(mask)];
    EACH_LANE (lane) keys[lane] = last ^ ((keys[lane] ^ last) & lane_fill(mask, lane));
}

// One lane for each distinct key. Keys are under 2^31.
ALWAYS_INLINE Mask distinct_lanes(const uint32_t keys[WARP_SIZE]) {
    enum { STEP = 8 };
    typedef int32_t Eight __attribute__((vector_size(STEP * sizeof(int32_t)), aligned(sizeof(int32_t)), may_alias));
    // Shuffled in registers: a load that straddles two fresh stores would stall.
    int32_t steps[WARP_SIZE], repeats[WARP_SIZE], rises = 0, falls = 0;
    Eight before = (Eight){0} + (int32_t)keys[0];
#pragma GCC unroll 4
    for (int first = 0; first < WARP_SIZE; first += STEP) {
        Eight these = *(const Eight *)(keys + first);
        *(Eight *)(steps + first) =
            these - (Eight){before[7], these[0], these[1], these[2], these[3], these[4], these[5], these[6]};
        before = these;
    }
    EACH_LANE (lane) {
        repeats[lane] = -(steps[lane] == 0);
        rises |= -steps[lane];
        falls |= steps[lane];
    }
    // In order, equal keys are neighbours.
    if ((rises & falls) >= 0) return ~mask_of_fills(repeats) | 1;

        // A lane counts if no later lane has its key.
#pragma GCC unroll 4
    for (int first = 0; first < WARP_SIZE; first += STEP) {
        int32_t seen[STEP] = {0};
#pragma GCC unroll 32
        for (int later = first + 1; later < WARP_SIZE; later++)
#pragma GCC unroll 1
            for (int i = 0; i < STEP; i++) seen[i] |= -(keys[first + i] == keys[later]) & -(first + i < later);
        memcpy(repeats + first, seen, sizeof seen);
    }
    return ~mask_of_fills(repeats);
}

ALWAYS_INLINE uint32_t count_distinct(uint32_t keys[WARP_SIZE], Mask mask) {
    fill_inactive(keys, mask);
    return __builtin_popcount(distinct_lanes(keys));
}

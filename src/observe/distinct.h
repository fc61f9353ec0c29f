// Finding the distinct values among a warp's lanes, in loops that vectorise.
#pragma once
#include "engine/lanes.h"

// Inactive lanes take the last active lane's key, so they add no new one and leave a ragged tail in order.
ALWAYS_INLINE void fill_inactive(uint32_t keys[WARP_SIZE], Mask mask) {
    if (mask == ALL_LANES) return;
    uint32_t last = keys[WARP_SIZE - 1 - __builtin_clz(mask)];
    EACH_LANE (lane) keys[lane] = last ^ ((keys[lane] ^ last) & lane_fill(mask, lane));
}

// One lane for each distinct key. Keys are under 2^31, and there is room for one more after them.
ALWAYS_INLINE Mask distinct_lanes(uint32_t keys[WARP_SIZE + 1]) {
    enum { STEP = 8 };
    int32_t repeats[WARP_SIZE], rises = 0, falls = 0;
    keys[WARP_SIZE] = keys[WARP_SIZE - 1];
    EACH_LANE (lane) {
        int32_t step = (int32_t)(keys[lane + 1] - keys[lane]);
        repeats[lane] = -(step == 0);
        rises |= -step;
        falls |= step;
    }
    // In order, equal keys are neighbours.
    if ((rises & falls) >= 0) return ~mask_of_fills(repeats) | LANE_BIT[WARP_SIZE - 1];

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

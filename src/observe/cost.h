// What one warp's request costs the hardware. Lane l touches `width` bytes at offsets[l], a multiple of the width.
// Only lanes in `mask` count, and it is not empty. These run for every request whose pattern is new: keep them fast.
#pragma once
#include "record/record.h"

typedef struct {
    uint16_t actual, ideal;
} Cost;

// Offsets are from any 32-byte boundary.
Cost cost_in_sectors(const uint32_t offsets[WARP_SIZE], uint32_t mask, uint32_t width);

// Offsets are from any 128-byte boundary. Moving them all by a multiple of max(width, 4) does not change the cost.
Cost cost_in_wavefronts(const uint32_t offsets[WARP_SIZE], uint32_t mask, uint32_t width, AccessOp op);

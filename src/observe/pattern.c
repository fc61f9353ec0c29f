#include "observe/pattern.h"

#include "base/containers.h"

enum { REACH = 1 << 30 };

// Distances are worked out in 32 bits, which is twice as quick, and then checked in full.
ALWAYS_INLINE bool learn(Pattern *restrict pattern, const void *restrict row, size_t address_bytes, Mask mask,
                         uint32_t width, bool whole) {
    int32_t relative[WARP_SIZE], lowest = 0, highest = 0, bits = 0, gaps = 0;
    if (address_bytes == sizeof(uint32_t)) {
        const uint32_t *addresses = row, first = addresses[__builtin_ctz(mask)];
        EACH_LANE (lane) relative[lane] = (int32_t)(addresses[lane] - first);
    } else {
        const uint64_t *addresses = row, first = addresses[__builtin_ctz(mask)];
        EACH_LANE (lane) relative[lane] = (int32_t)((uint32_t)addresses[lane] - (uint32_t)first);
    }
    EACH_LANE (lane) {
        int32_t fill = whole ? -1 : (pattern->fills[lane] = lane_fill(mask, lane));
        int32_t distance = pattern->relative[lane] = relative[lane] & fill;
        lowest = MIN(lowest, distance);
        highest = MAX(highest, distance);
        bits |= distance;
        gaps |= distance ^ (lane * (int32_t)width);
    }
    bool usable = !(bits & (width - 1)) && lowest > -REACH && highest < REACH &&
                  (address_bytes == sizeof(uint32_t) || lanes_match(pattern, row, address_bytes, mask, whole));
    pattern->mask = usable ? mask : 0;
    pattern->lowest = lowest;
    pattern->highest = highest;
    pattern->shape = !bits ? SHAPE_UNIFORM : !gaps ? SHAPE_CONTIGUOUS : SHAPE_SCATTERED;
    return usable;
}

bool pattern_learn(Pattern *pattern, const void *row, size_t address_bytes, Mask mask, uint32_t width) {
    return mask == ALL_LANES ? learn(pattern, row, address_bytes, ALL_LANES, width, true)
                             : learn(pattern, row, address_bytes, mask, width, false);
}

#include "observe/pattern.h"

#include "base/containers.h"

enum { REACH_BITS = 30 };

bool pattern_learn(Pattern *pattern, const void *row, size_t address_bytes, Mask mask, uint32_t width) {
    int32_t relative[WARP_SIZE];
    uint32_t too_far = 0;
    if (address_bytes == sizeof(uint32_t)) {
        const uint32_t *addresses = row;
        uint32_t first = addresses[__builtin_ctz(mask)];
        EACH_LANE (lane) relative[lane] = (int32_t)(addresses[lane] - first) & lane_fill(mask, lane);
    } else {
        const uint64_t *addresses = row;
        uint64_t first = addresses[__builtin_ctz(mask)];
        EACH_LANE (lane) {
            uint64_t distance = addresses[lane] - first;
            relative[lane] = (int32_t)distance & lane_fill(mask, lane);
            too_far |= (uint32_t)((distance + (1ULL << 31)) >> 32) & lane_fill(mask, lane);
        }
    }

    int32_t lowest = 0, highest = 0, bits = 0, gaps = 0;
    EACH_LANE (lane) {
        pattern->relative[lane] = relative[lane];
        lowest = MIN(lowest, relative[lane]);
        highest = MAX(highest, relative[lane]);
        bits |= relative[lane];
        gaps |= relative[lane] ^ (lane * (int32_t)width);
    }
    bool usable = !too_far && !(bits & (width - 1)) && lowest > -(1 << REACH_BITS) && highest < 1 << REACH_BITS;
    pattern->mask = usable ? mask : 0;
    pattern->lowest = lowest;
    pattern->highest = highest;
    pattern->shape = !bits ? SHAPE_UNIFORM : !gaps ? SHAPE_CONTIGUOUS : SHAPE_SCATTERED;
    return usable;
}

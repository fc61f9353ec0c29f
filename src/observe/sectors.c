// Global memory moves in aligned pieces of 32 bytes.
#include "base/containers.h"
#include "observe/cost.h"
#include "observe/distinct.h"

Cost cost_in_sectors(const uint32_t offsets[WARP_SIZE], uint32_t mask, uint32_t width) {
    uint32_t sectors[WARP_SIZE];
    EACH_LANE (lane) sectors[lane] = offsets[lane] / SECTOR_BYTES;
    uint32_t actual = count_distinct(sectors, mask);
    uint32_t packed = (__builtin_popcount(mask) * width + SECTOR_BYTES - 1) / SECTOR_BYTES;
    return (Cost){actual, MIN(actual, packed)};
}

// Shared memory serves 128 bytes in a wavefront: one 4-byte word from each of 32 banks.
//
// Lanes go in groups that would fill a wavefront: 32 up to 4 bytes wide, 16 at 8 bytes and 8 at 16 bytes. A unit is
// what one lane touches, at least a word, and a column is the banks that it lies in. A group takes as many wavefronts
// as its fullest column has units.
#include "base/containers.h"
#include "observe/cost.h"
#include "observe/distinct.h"

enum { WORD_BYTES = 4, WAVEFRONT_BYTES = 128 };

// Whether each active lane of `among` has the same offset as the lane `distance` across from it, if that is active.
ALWAYS_INLINE bool lanes_pair_up(const uint32_t *offsets, Mask among, uint32_t distance) {
    EACH_ACTIVE_LANE (lane, among)
        if (among >> (lane ^ distance) & 1 && offsets[lane] != offsets[lane ^ distance]) return false;
    return true;
}

// Two groups that need a wavefront each share one if their lanes pair up and no column holds two units.
static bool share_a_wavefront(const uint32_t *offsets, Mask lanes, uint32_t width) {
    if (!lanes_pair_up(offsets, lanes, 1) && !lanes_pair_up(offsets, lanes, 2) && !lanes_pair_up(offsets, lanes, 3))
        return false;
    uint32_t in_column[WARP_SIZE];
    int shift = __builtin_ctz(width);
    EACH_ACTIVE_LANE (lane, lanes) in_column[offsets[lane] % WAVEFRONT_BYTES >> shift] = offsets[lane];
    EACH_ACTIVE_LANE (lane, lanes)
        if (in_column[offsets[lane] % WAVEFRONT_BYTES >> shift] != offsets[lane]) return false;
    return true;
}

ALWAYS_INLINE uint32_t count_wavefronts(const uint32_t *offsets, Mask mask, uint32_t unit_bytes, AccessOp op) {
    const uint32_t group_size = WAVEFRONT_BYTES / unit_bytes, group_count = WARP_SIZE / group_size;
    // A key is a row of 128 bytes and, in its low five bits, a cell: one column of one group.
    uint32_t keys[WARP_SIZE + 1], cells = 0;
    EACH_LANE (lane)
        keys[lane] = offsets[lane] / WAVEFRONT_BYTES * WARP_SIZE + (lane & -group_size) +
                     offsets[lane] % WAVEFRONT_BYTES / unit_bytes;
    fill_inactive(keys, mask);
    EACH_LANE (lane) cells |= 1U << keys[lane] % WARP_SIZE;

    // Lanes on one unit are served together, but for atomics, which take turns.
    Mask served =
        op == OP_ATOMIC || __builtin_popcount(cells) == __builtin_popcount(mask) ? mask : distinct_lanes(keys);
    bool has_conflicts = __builtin_popcount(cells) != __builtin_popcount(served);
    uint8_t depths[WARP_SIZE] = {0};
    if (has_conflicts)
        EACH_ACTIVE_LANE (lane, served) depths[keys[lane] % WARP_SIZE]++;

    const Mask first_group = ALL_LANES >> (WARP_SIZE - group_size);
    uint32_t total = 0, previous = 0;
    for (uint32_t group = 0; group < group_count; group++) {
        uint8_t deepest = (mask >> group * group_size & first_group) != 0;
        if (has_conflicts)
            for (uint32_t column = 0; column < group_size; column++)
                deepest = MAX(deepest, depths[group * group_size + column]);
        total += deepest;
        if (op == OP_LOAD && group % 2 && deepest == 1 && previous == 1) {
            Mask both = first_group << group * group_size | first_group << (group - 1) * group_size;
            total -= share_a_wavefront(offsets, mask & both, unit_bytes);
        }
        previous = deepest;
    }
    return total;
}

Cost cost_in_wavefronts(const uint32_t offsets[WARP_SIZE], uint32_t mask, uint32_t width, AccessOp op) {
    uint32_t actual = width <= WORD_BYTES ? count_wavefronts(offsets, mask, WORD_BYTES, op)
                      : width == 8        ? count_wavefronts(offsets, mask, 8, op)
                                          : count_wavefronts(offsets, mask, 16, op);
    uint32_t packed = (__builtin_popcount(mask) * width + WAVEFRONT_BYTES - 1) / WAVEFRONT_BYTES;
    return (Cost){actual, MIN(actual, packed)};
}

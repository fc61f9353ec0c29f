#include "advise/pattern.h"

#include "advise/words.h"

#include <inttypes.h>

Pattern pattern_of(const LaunchRecord *launch, const AccessRecord *access) {
    const WarpSample *sample = &access->sample;
    Dim3 block = launch->block, first = sample->first_lane.thread;
    Pattern pattern = {.axis = block.x > 1 ? 'x' : block.y > 1 ? 'y' : 'z'};
    pattern.run = block.x > 1 ? block.x : block.y > 1 ? block.y : block.z;
    uint32_t warp_start = ((first.z * block.y + first.y) * block.x + first.x) / WARP_SIZE * WARP_SIZE;

    // A wrap-around, as in (i * 32) % n, does not hide the stride: most steps must agree with the first.
    int steps = 0, agreeing = 0, last = -1;
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        if (!(sample->mask >> lane & 1)) continue;
        if (last >= 0 && (warp_start + last) / pattern.run == (warp_start + lane) / pattern.run) {
            int64_t moved = sample->offsets[lane] - sample->offsets[last];
            if (steps++ == 0) pattern.stride = moved / (lane - last);
            agreeing += moved == pattern.stride * (lane - last);
        }
        last = lane;
    }
    pattern.regular = steps > 0 && 4 * agreeing >= 3 * steps;
    pattern.exact = steps > 0 && agreeing == steps;
    return pattern;
}

int pattern_first_lanes(const AccessRecord *access, int most, int64_t *offsets, int *lanes) {
    int count = 0;
    for (int lane = 0; lane < WARP_SIZE && count < most; lane++) {
        if (!(access->sample.mask >> lane & 1)) continue;
        if (lanes) lanes[count] = lane;
        offsets[count++] = access->sample.offsets[lane];
    }
    return count;
}

bool pattern_spans_allocations(const AccessRecord *access) {
    int64_t offsets[WARP_SIZE];
    bool outside = false;
    for (int i = pattern_first_lanes(access, WARP_SIZE, offsets, NULL); i--;)
        outside |= (uint64_t)offsets[i] + access->array.start >= access->array.bytes;
    return outside && access->array.kind == ARRAY_INDIRECT;
}

static bool has_more_lanes(const AccessRecord *access) {
    return __builtin_popcount(access->sample.mask) > PATTERN_SHOWN_LANES;
}

const char *pattern_elements(Arena *arena, const ArrayView *view, const AccessRecord *access) {
    if (pattern_spans_allocations(access)) return "different allocations";
    int64_t offsets[PATTERN_SHOWN_LANES];
    int count = pattern_first_lanes(access, PATTERN_SHOWN_LANES, offsets, NULL);
    return array_elements(arena, view, offsets, count, has_more_lanes(access));
}

const char *pattern_sentence(Arena *arena, const ArrayView *view, const AccessRecord *access) {
    int64_t offsets[PATTERN_SHOWN_LANES];
    int lanes[PATTERN_SHOWN_LANES];
    int count = pattern_first_lanes(access, PATTERN_SHOWN_LANES, offsets, lanes);
    const char *list = "";
    for (int i = 0; i < count; i++) list = arena_format(arena, "%s%s%d", list, i ? ", " : "", lanes[i]);
    return arena_format(arena, "lanes %s%s %s %s", list, has_more_lanes(access) ? " ..." : "", words_verb(access->op),
                        pattern_elements(arena, view, access));
}

const char *pattern_stride(Arena *arena, const ArrayView *view, const Pattern *pattern) {
    int64_t element = (int64_t)view->element_bytes;
    if (pattern->stride % element) return arena_format(arena, "%" PRId64 " bytes", pattern->stride);
    return arena_format(arena, "%" PRId64, pattern->stride / element);
}

// How the lanes of one recorded request step through an array.
#pragma once
#include "advise/arrays.h"

enum { PATTERN_SHOWN_LANES = 3 };

typedef struct {
    char axis;      // 'x', 'y' or 'z': the part of threadIdx that differs between neighbouring lanes
    bool regular;   // most steps along that axis move by `stride`
    bool exact;     // all do
    int64_t stride; // bytes
    uint32_t run;   // lanes before the axis starts again: under 32 in a narrow block
} Pattern;

Pattern pattern_of(const LaunchRecord *launch, const AccessRecord *access);
// Whether the lanes are in different allocations, so that their offsets say nothing about a stride.
bool pattern_spans_allocations(const AccessRecord *access);
// The offsets of the first active lanes, up to `most`, and their numbers if `lanes` is not NULL. Returns how many.
int pattern_first_lanes(const AccessRecord *access, int most, int64_t *offsets, int *lanes);
// "x[0], x[4096], x[8192] ..."
const char *pattern_elements(Arena *arena, const ArrayView *view, const AccessRecord *access);
// "lanes 0, 1, 2 ... read x[0], x[4096], x[8192] ..."
const char *pattern_sentence(Arena *arena, const ArrayView *view, const AccessRecord *access);
// "4096" in elements, or "6 bytes" if it is not a whole number of them.
const char *pattern_stride(Arena *arena, const ArrayView *view, const Pattern *pattern);

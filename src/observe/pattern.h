// Recognises a site's last pattern in a row of 4- or 8-byte addresses, or learns a new one.
#pragma once
#include "observe/access.h"

// Compilers leave these two loops with a slow reduction at the end, so they are spelt out for vectors.
typedef uint32_t Narrow __attribute__((vector_size(ROW_ALIGNMENT), may_alias));
typedef uint64_t Wide __attribute__((vector_size(ROW_ALIGNMENT), may_alias));
enum { NARROW_LANES = sizeof(Narrow) / sizeof(uint32_t), WIDE_LANES = sizeof(Wide) / sizeof(uint64_t) };

ALWAYS_INLINE bool is_zero(const Wide *bits) {
#ifdef __AVX2__
    return _mm256_testz_si256((__m256i)*bits, (__m256i)*bits);
#else
    return !((*bits)[0] | (*bits)[1] | (*bits)[2] | (*bits)[3]);
#endif
}

ALWAYS_INLINE void widen(Wide *to, const int32_t from[WIDE_LANES]) {
#ifdef __AVX2__
    *to = (Wide)_mm256_cvtepi32_epi64(_mm_load_si128((const __m128i *)from));
#else
    *to = (Wide){from[0], from[1], from[2], from[3]};
#endif
}

ALWAYS_INLINE bool lanes_match(const Pattern *pattern, const void *row, size_t address_bytes, Mask mask, bool whole) {
    Wide differences = {0};
    if (address_bytes == sizeof(uint32_t)) {
        const uint32_t *addresses = row, first = addresses[whole ? 0 : __builtin_ctz(mask)];
#pragma GCC unroll 4
        for (int lane = 0; lane < WARP_SIZE; lane += NARROW_LANES) {
            Narrow these = (*(const Narrow *)(addresses + lane) - *(const Narrow *)(pattern->relative + lane)) ^ first;
            if (!whole) these &= *(const Narrow *)(pattern->fills + lane);
            differences |= (Wide)these;
        }
    } else {
        const uint64_t *addresses = row, first = addresses[whole ? 0 : __builtin_ctz(mask)];
#pragma GCC unroll 8
        for (int lane = 0; lane < WARP_SIZE; lane += WIDE_LANES) {
            Wide relative, fills;
            widen(&relative, pattern->relative + lane);
            widen(&fills, pattern->fills + lane);
            Wide these = (*(const Wide *)(addresses + lane) - relative) ^ first;
            if (!whole) these &= fills;
            differences |= these;
        }
    }
    return is_zero(&differences);
}

ALWAYS_INLINE bool pattern_matches(const Pattern *pattern, const void *row, size_t address_bytes, Mask mask) {
    if (pattern->mask != mask) return false;
    return mask == ALL_LANES ? lanes_match(pattern, row, address_bytes, mask, true)
                             : lanes_match(pattern, row, address_bytes, mask, false);
}

// Fails if lanes are over a gigabyte apart, or not a whole number of widths apart.
bool pattern_learn(Pattern *pattern, const void *row, size_t address_bytes, Mask mask, uint32_t width);

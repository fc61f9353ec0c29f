// Half conversions of whole rows. The compiler does not vectorise a loop into the processor's own instructions.
#pragma once
#include "engine/arithmetic/float_formats.h"
#include "engine/lanes.h"

enum { HALVES_IN_ROW = 2 * WARP_SIZE };

// `count` is a multiple of 8. A NaN keeps its payload or not, as is quicker.
ALWAYS_INLINE void halves_to_floats(float *restrict to, const uint16_t *restrict from, int count) {
#ifdef __F16C__
    for (int at = 0; at < count; at += 8)
        _mm256_storeu_ps(to + at, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from + at))));
#else
    for (int at = 0; at < count; at++) to[at] = half_to_float(from[at]);
#endif
}

#ifdef __F16C__
ALWAYS_INLINE __m128i eight_halves(const float *from) {
    __m256 value = _mm256_loadu_ps(from), nan = _mm256_set1_ps(float_of_bits(FLOAT_NAN));
    value = _mm256_blendv_ps(value, nan, _mm256_cmp_ps(value, value, _CMP_UNORD_Q));
    return _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}
#endif

// `count` is a multiple of 16. Whole vectors are stored, since loading one from two smaller stores stalls.
ALWAYS_INLINE void floats_to_halves(uint16_t *restrict to, const float *restrict from, int count) {
#ifdef __F16C__
    for (int at = 0; at < count; at += 16)
        _mm256_storeu_si256((__m256i *)(to + at),
                            _mm256_set_m128i(eight_halves(from + at + 8), eight_halves(from + at)));
#else
    for (int at = 0; at < count; at++) to[at] = float_to_half(from[at]);
#endif
}

// Functions of floats that the instructions on both floats and halves use, in forms that vectorise.
#pragma once
#include "engine/arithmetic/float_formats.h"
#include "engine/decode/lower.h"

// The rare modifiers of min and max.
enum { EXTREME_KEEPS_NAN = 1, EXTREME_OF_MAGNITUDES = 2, EXTREME_XORS_SIGNS = 4 };
uint32_t take_extreme_modifiers(Lowering *lowering);

ALWAYS_INLINE float extreme(float a, float b, bool is_max, uint32_t modifiers) {
    uint32_t kept = modifiers & EXTREME_OF_MAGNITUDES ? ~FLOAT_SIGN : UINT32_MAX;
    uint32_t sign = (bits_of_float(a) ^ bits_of_float(b)) & (modifiers & EXTREME_XORS_SIGNS ? FLOAT_SIGN : 0);
    float x = float_of_bits(bits_of_float(a) & kept), y = float_of_bits(bits_of_float(b) & kept);
    uint32_t poison = __builtin_isunordered(a, b) ? -(modifiers & EXTREME_KEEPS_NAN) : 0;
    return canonical(float_of_bits(bits_of_float(is_max ? float_max(x, y) : float_min(x, y)) | sign | poison));
}

// Fused where the processor can, since a library's fmaf is slow. These callers have room for either error.
ALWAYS_INLINE float multiply_add(float a, float b, float c) {
#ifdef __FP_FAST_FMAF
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

// Adding this leaves the nearest integer in a float's low bits, for sizes under 2^22.
#define INTEGER_ROUNDER 0x1.8p23F

// (2^x - 1) / x, for x in [-0.5, 0.5]: the Taylor series.
ALWAYS_INLINE float power_of_two_slope(float x) {
    float sum = multiply_add(1.5252734e-5F, x, 1.5403530e-4F);
    sum = multiply_add(sum, x, 1.3333558e-3F);
    sum = multiply_add(sum, x, 9.6181291e-3F);
    sum = multiply_add(sum, x, 5.5504109e-2F);
    sum = multiply_add(sum, x, 2.4022651e-1F);
    return multiply_add(sum, x, 6.9314718e-1F);
}

// Zero where the result would be subnormal.
ALWAYS_INLINE float normal_power_of_two(float x) {
    float limited = x < 128 ? x : 128;
    float shifted = limited + INTEGER_ROUNDER, fraction = limited - (shifted - INTEGER_ROUNDER);
    uint32_t significand = bits_of_float(multiply_add(power_of_two_slope(fraction), fraction, 1));
    uint32_t bits = (significand + (bits_of_float(shifted) << 23)) & (x >= -126 ? UINT32_MAX : 0);
    return float_of_bits(bits | (x != x ? FLOAT_NAN : 0));
}

ALWAYS_INLINE float power_of_two(float x) {
    int32_t is_tiny = -((x < -126) & (x > -152));
    float raised = normal_power_of_two(x + float_of_bits(bits_of_float(64) & is_tiny));
    return raised * float_of_bits(bits_of_float(1) - (is_tiny & 64 << 23));
}

ALWAYS_INLINE float hyperbolic_tangent(float x) {
    float size = fabsf(x) > 10 ? 10 : fabsf(x), exponent = size * (float)(2 * M_LOG2E);
    float grown = exponent < 0.5F ? power_of_two_slope(exponent) * exponent : normal_power_of_two(exponent) - 1;
    return copysignf(size < 0x1p-12F ? size : grown / (grown + 2), x);
}

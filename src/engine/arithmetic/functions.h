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

ALWAYS_INLINE float power_of_two(float x) {
    x = x < -160 ? -160 : x;
    x = x > 130 ? 130 : x;
    float shifted = x + INTEGER_ROUNDER, fraction = x - (shifted - INTEGER_ROUNDER);
    int32_t whole = (int32_t)(bits_of_float(shifted) - bits_of_float(INTEGER_ROUNDER));
    // Scaled in two steps, so that subnormal results and overflow come out right.
    float first = float_of_bits((uint32_t)((whole >> 1) + 127) << 23);
    float second = float_of_bits((uint32_t)(whole - (whole >> 1) + 127) << 23);
    return multiply_add(power_of_two_slope(fraction), fraction, 1) * first * second;
}

ALWAYS_INLINE float hyperbolic_tangent(float x) {
    float size = fabsf(x) > 10 ? 10 : fabsf(x), exponent = size * (float)(2 * M_LOG2E);
    float grown = exponent < 0.5F ? power_of_two_slope(exponent) * exponent : power_of_two(exponent) - 1;
    return copysignf(size < 0x1p-12F ? size : grown / (grown + 2), x);
}

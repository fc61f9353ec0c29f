// Floats as the GPU treats them, and the formats narrower than 32 bits. Nothing here branches, so loops vectorise.
#pragma once
#include "engine/op.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define FLOAT_SIGN 0x80000000U
#define FLOAT_INFINITY 0x7f800000U
#define FLOAT_NAN 0x7fffffffU // what arithmetic gives for any NaN; narrower formats take its upper bits

// In the order of the modifiers "rn rz rm rp".
typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

ALWAYS_INLINE uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ALWAYS_INLINE uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ALWAYS_INLINE double two_to_the(int32_t exponent) { return double_of_bits((uint64_t)(exponent + 1023) << 52); }

ALWAYS_INLINE float canonical(float value) { return value != value ? float_of_bits(FLOAT_NAN) : value; }

// .ftz: a subnormal becomes a zero of its sign.
ALWAYS_INLINE float flushed(float value) {
    uint32_t bits = bits_of_float(value);
    return float_of_bits(bits & ((bits & FLOAT_INFINITY) == 0 ? FLOAT_SIGN : UINT32_MAX));
}

// .sat: into [0, 1], and NaN becomes 0.
ALWAYS_INLINE float saturated(float value) {
    float positive = value > 0 ? value : 0;
    return positive < 1 ? positive : 1;
}

// A number wins over a NaN, and -0 is less than +0.
ALWAYS_INLINE float float_min(float a, float b) {
    float either = float_of_bits(bits_of_float(a < b ? a : b) | (a == b ? bits_of_float(a) : 0));
    return b != b ? canonical(a) : either;
}

ALWAYS_INLINE float float_max(float a, float b) {
    float either = float_of_bits(bits_of_float(a > b ? a : b) & (a == b ? bits_of_float(a) : UINT32_MAX));
    return b != b ? canonical(a) : either;
}

// Given the nearest float and the exact value's distance above it, the neighbour whose last bit is odd.
// Rounding that again, to a narrower format, gives what one rounding of the exact value would.
ALWAYS_INLINE float rounded_to_odd(float nearest, float error) {
    uint32_t bits = bits_of_float(nearest), inexact = fabsf(error) > 0 ? 1 : 0;
    uint32_t overshot = (bits ^ bits_of_float(error)) >> 31 & inexact;
    return float_of_bits((bits - overshot) | inexact);
}

// Keeps the sign of an error that is too small for a float.
ALWAYS_INLINE float error_as_float(double error) { return (float)(error * 0x1p1000); }

typedef struct {
    int32_t bits, fraction_bits, bias;
    int32_t largest; // the encoding of the largest finite value; the next is infinity, if the format has one
    bool has_infinity;
} FloatFormat;

static const FloatFormat HALF_FORMAT = {16, 10, 15, 0x7bff, true}, BFLOAT_FORMAT = {16, 7, 127, 0x7f7f, true},
                         TF32_FORMAT = {19, 10, 127, 0x3fbff, true}, E4M3_FORMAT = {8, 3, 7, 0x7e, false},
                         E5M2_FORMAT = {8, 2, 15, 0x7b, true};

ALWAYS_INLINE uint32_t narrow_float(float value, FloatFormat format, Rounding rounding, bool stay_finite) {
    uint32_t sign = bits_of_float(value) >> 31;
    int32_t magnitude = (int32_t)(bits_of_float(value) & ~FLOAT_SIGN);
    int32_t exponent = magnitude >> 23 > 1 ? magnitude >> 23 : 1;
    int32_t significand = magnitude - ((exponent - 1) << 23);
    int32_t binades = exponent - (128 - format.bias); // above the format's least normal one
    int32_t shift = 23 - format.fraction_bits - (binades < 0 ? binades : 0);
    shift = shift < 26 ? shift : 26;

    // Masks, not choices, or the compiler makes a loop for each rounding mode and does not vectorise it.
    int32_t dropped = (1 << shift) - 1;
    int32_t nearest = -(rounding == ROUND_NEAREST), outward = -((uint32_t)rounding == ROUND_UP - sign);
    int32_t increment = (nearest & ((dropped >> 1) + (significand >> shift & 1))) | (outward & dropped);
    int32_t encoded = ((significand + increment) >> shift) + ((binades > 0 ? binades : 0) << format.fraction_bits);

    int32_t overflows = (increment != 0) | (magnitude == (int32_t)FLOAT_INFINITY);
    int32_t limit = format.largest + (overflows & !stay_finite);
    uint32_t number = (uint32_t)(encoded < limit ? encoded : limit) | sign << (format.bits - 1);
    return magnitude > (int32_t)FLOAT_INFINITY ? FLOAT_NAN >> (32 - format.bits) : number;
}

// For formats with fewer exponent bits than a float. Bits above the format's are ignored.
ALWAYS_INLINE float widen_float(uint32_t bits, FloatFormat format) {
    int32_t magnitude = (int32_t)(bits & ((1U << (format.bits - 1)) - 1));
    uint32_t normal = (uint32_t)(magnitude << (23 - format.fraction_bits)) + (uint32_t)((127 - format.bias) << 23);
    float quantum = float_of_bits((uint32_t)(128 - format.bias - format.fraction_bits) << 23);
    uint32_t finite = magnitude >> format.fraction_bits ? normal : bits_of_float((float)magnitude * quantum);
    uint32_t special = magnitude > format.largest + format.has_infinity ? FLOAT_NAN : FLOAT_INFINITY;
    return float_of_bits((magnitude > format.largest ? special : finite) | bits >> (format.bits - 1) << 31);
}

ALWAYS_INLINE float half_to_float(uint16_t bits) { return widen_float(bits, HALF_FORMAT); }
ALWAYS_INLINE float bfloat_to_float(uint16_t bits) { return float_of_bits((uint32_t)bits << 16); }

ALWAYS_INLINE uint16_t float_to_half(float value) {
    return (uint16_t)narrow_float(value, HALF_FORMAT, ROUND_NEAREST, false);
}

// In a word's lower half. A bfloat is a float's upper half, which makes this quicker than narrow_float.
ALWAYS_INLINE uint32_t nearest_bfloat(float value) {
    uint32_t bits = bits_of_float(value);
    return (value != value ? FLOAT_NAN : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

ALWAYS_INLINE uint16_t float_to_bfloat(float value) { return (uint16_t)nearest_bfloat(value); }

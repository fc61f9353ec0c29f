#include "cli/launch/scalar.h"

#include <math.h>
#include <string.h>

__extension__ typedef _Float16 Half;

bool scalar_is_real(const Type *type) { return type->kind == TYPE_FLOAT || type->kind == TYPE_BFLOAT; }

bool scalar_fits(const Type *type, long double value) {
    if (scalar_is_real(type)) {
        uint64_t bytes;
        scalar_store(type, &bytes, value);
        return !isfinite(value) || isfinite(scalar_load(type, &bytes));
    }
    if (value != truncl(value)) return false;
    if (type->kind == TYPE_BOOL) return value == 0 || value == 1;
    long double half = (long double)(1ULL << (8 * type->bytes - 1));
    return type->kind == TYPE_SIGNED ? value >= -half && value < half : value >= 0 && value < 2 * half;
}

static uint16_t bfloat_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)((isnan(value) ? bits : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

void scalar_store(const Type *type, void *to, long double value) {
    if (type->kind == TYPE_BFLOAT)
        memcpy(to, &(uint16_t){bfloat_bits((float)value)}, sizeof(uint16_t));
    else if (type->kind != TYPE_FLOAT)
        memcpy(to, &(uint64_t){value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value}, type->bytes);
    else if (type->bytes == sizeof(float))
        memcpy(to, &(float){(float)value}, sizeof(float));
    else if (type->bytes == sizeof(double))
        memcpy(to, &(double){(double)value}, sizeof(double));
    else
        memcpy(to, &(Half){(Half)(double)value}, sizeof(Half));
}

long double scalar_load(const Type *type, const void *from) {
    union {
        uint64_t bits;
        Half half;
        float single;
        double wide;
    } value = {0};
    memcpy(&value, from, type->bytes);
    unsigned spare = 64 - 8 * (unsigned)type->bytes;
    switch (type->kind) {
    case TYPE_SIGNED: return (long double)((int64_t)(value.bits << spare) >> spare);
    case TYPE_BFLOAT: value.bits <<= 16; return value.single;
    case TYPE_FLOAT:
        return type->bytes == sizeof(Half)    ? (float)value.half
               : type->bytes == sizeof(float) ? value.single
                                              : value.wide;
    default: return (long double)value.bits;
    }
}

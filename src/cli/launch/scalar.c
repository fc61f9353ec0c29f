#include "cli/launch/scalar.h"

#include "engine/arithmetic/float_formats.h"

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

void scalar_store(const Type *type, void *to, long double value) {
    if (type->kind == TYPE_BFLOAT)
        memcpy(to, &(uint16_t){float_to_bfloat((float)value)}, sizeof(uint16_t));
    else if (type->kind != TYPE_FLOAT)
        memcpy(to, &(uint64_t){value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value}, type->bytes);
    else if (type->bytes == sizeof(float))
        memcpy(to, &(float){(float)value}, sizeof(float));
    else if (type->bytes == sizeof(double))
        memcpy(to, &(double){(double)value}, sizeof(double));
    else
        memcpy(to, &(uint16_t){float_to_half((float)value)}, sizeof(uint16_t));
}

long double scalar_load(const Type *type, const void *from) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {0};
    memcpy(&value, from, type->bytes);
    unsigned spare = 64 - 8 * (unsigned)type->bytes;
    switch (type->kind) {
    case TYPE_SIGNED: return (long double)((int64_t)(value.bits << spare) >> spare);
    case TYPE_BFLOAT: return bfloat_to_float((uint16_t)value.bits);
    case TYPE_FLOAT:
        if (type->bytes == sizeof(uint16_t)) return half_to_float((uint16_t)value.bits);
        return type->bytes == sizeof(float) ? value.single : value.wide;
    default: return (long double)value.bits;
    }
}

#include "reference.h"

#include <math.h>
#include <string.h>

/* Both readings are carried along; a type uses one. */
typedef struct {
    uint64_t integer;
    double real;
} number;

static bool is_real(ww_type type) { return type >= WW_FLOAT16 && type <= WW_FLOAT64; }

/* 16-bit floats, for zero and normal values only. */
static int fraction_bits(ww_type type) { return type == WW_FLOAT16 ? 10 : 7; }
static int exponent_bias(ww_type type) { return type == WW_FLOAT16 ? 15 : 127; }

static double widen(uint64_t bits, ww_type type) {
    const int fraction = fraction_bits(type), exponent = (int)(bits & 0x7fff) >> fraction;
    const double significand = (double)((bits & ((1u << fraction) - 1)) | 1u << fraction);
    return exponent ? ldexp(bits >> 15 ? -significand : significand, exponent - exponent_bias(type) - fraction) : 0;
}

static uint64_t narrow(double value, ww_type type) {
    if (value == 0) return 0;
    const int fraction = fraction_bits(type), exponent = ilogb(value);
    const uint64_t significand = (uint64_t)rint(ldexp(fabs(value), fraction - exponent));
    const uint64_t magnitude = ((uint64_t)(exponent + exponent_bias(type) - 1) << fraction) + significand;
    const uint64_t infinity = 0x7fffu >> fraction << fraction;
    return (uint64_t)(value < 0) << 15 | (magnitude < infinity ? magnitude : infinity);
}

static number load(const char *from, ww_type type) {
    number value = {0, 0};
    float single;
    memcpy(&value.integer, from, ww_type_size(type));
    if (type == WW_FLOAT64) memcpy(&value.real, from, sizeof value.real);
    if (type == WW_FLOAT32) value.real = *(float *)memcpy(&single, from, sizeof single);
    if (type == WW_FLOAT16 || type == WW_BFLOAT16) value.real = widen(value.integer, type);
    return value;
}

static void store(char *to, ww_type type, number value) {
    const float single = (float)value.real;
    if (type == WW_FLOAT16 || type == WW_BFLOAT16) value.integer = narrow(value.real, type);
    const void *bits = &value.integer;
    if (type == WW_FLOAT32) bits = &single;
    if (type == WW_FLOAT64) bits = &value.real;
    memcpy(to, bits, ww_type_size(type));
}

void fill_exactly(char *memory, int64_t bytes, ww_type type, bool factors, generator *random) {
    for (int64_t at = 0; at < bytes; at += 8) {
        const uint64_t bits = random_bits(random) | (factors ? 0x0101010101010101 : 0); /* even factors soon give 0 */
        memcpy(memory + at, &bits, (size_t)(bytes - at < 8 ? bytes - at : 8));
    }
    const int64_t size = (int64_t)ww_type_size(type);
    for (int64_t at = bytes - size; at >= 0 && is_real(type); at -= size) { /* a layout ends with an element */
        const int factor = one_in(random, 20000) ? 0 : one_in(random, 2) ? 1 : -1;
        store(memory + at, type, (number){0, (double)(factors ? factor : random_below(random, 15) - 7)});
    }
}

static void compute_line(ww_operation operation, char *at[WW_OPERANDS], const int64_t step[WW_OPERANDS], int64_t length,
                         ww_type type) {
    number y = {0, 0};
    for (int64_t i = 0; i < length; i++) {
        char *const out = at[0] + i * step[0];
        if (operation == WW_COPY) {
            memcpy(out, at[1] + i * step[1], ww_type_size(type));
            continue;
        }
        const number a = load(at[1] + i * step[1], type);
        const number b = ww_input_count(operation) == 2 ? load(at[2] + i * step[2], type) : y;
        y = operation == WW_RECURRENCE ? (number){a.integer * y.integer + b.integer, a.real * y.real + b.real}
                                       : (number){a.integer + b.integer, a.real + b.real};
        if (operation != WW_SUM) store(out, type, y);
    }
    if (operation == WW_SUM) store(at[0], type, y);
}

void compute_reference(ww_operation operation, const ww_array operands[WW_OPERANDS], int axis) {
    const int64_t length = operands[0].rank ? operands[0].shape[axis] : 1;
    ww_array starts[WW_OPERANDS] = {0};
    int64_t step[WW_OPERANDS] = {0};
    for (int k = 0; k <= ww_input_count(operation); k++) {
        starts[k] = operands[k];
        starts[k].shape[axis] = 1;
        step[k] = operands[k].rank ? operands[k].strides[axis] * (int64_t)ww_type_size(operands[k].type) : 0;
    }
    const int64_t lines = count_elements(&starts[0]);
    for (int64_t line = 0; line < lines; line++) {
        char *at[WW_OPERANDS] = {0};
        for (int k = 0; k <= ww_input_count(operation); k++)
            at[k] = (char *)starts[k].data + element_offset(&starts[k], line);
        compute_line(operation, at, step, length, operands[0].type);
    }
}

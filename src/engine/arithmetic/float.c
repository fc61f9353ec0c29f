// IEEE arithmetic on f32 and f64.
#include "base/containers.h"
#include "engine/arithmetic/arithmetic.h"
#include "engine/arithmetic/functions.h"
#include "engine/arithmetic/handlers.h"
#include "engine/arithmetic/rounding.h"

// ---- Directed rounding ----

// Runs an ordinary handler in another of the processor's rounding modes.
static const Op *run_rounded(Warp *warp, const Op *op, Mask mask) {
    Handler *const *run = op->data;
    set_rounding(op->mode);
    const Op *next = (*run)(warp, op, mask);
    set_rounding(ROUND_NEAREST);
    return next;
}

Value emit_rounded(Lowering *lowering, Handler *run, Rounding rounding, Value to, Value a, Value b, Value c) {
    if (rounding == ROUND_NEAREST) return emit_lanewise(lowering, run, 0, to, a, b, c);
    emit(lowering, (OpSpec){.run = run_rounded,
                            .values = (Value[]){to, a, b, c},
                            .result_count = 1,
                            .source_count = 1 + (b != 0) + (c != 0),
                            .mode = rounding,
                            .data = arena_copy(kernel_arena(lowering), &run, sizeof run)});
    return to;
}

// ---- Handlers ----

ALWAYS_INLINE float flushed_result(float value) { return canonical(flushed(value)); }

// A result just under FLT_MIN is flushed even if it would round up to it as a subnormal. Twice the result tells.
ALWAYS_INLINE float flushed_if_tiny(float value, float doubled) {
    return canonical(float_of_bits(bits_of_float(value) & (fabsf(doubled) < 2 * FLT_MIN ? FLOAT_SIGN : UINT32_MAX)));
}

ALWAYS_INLINE float flushed_product(float a, float b) { return flushed_if_tiny(a * b, (a + a) * b); }
ALWAYS_INLINE float flushed_quotient(float a, float b) { return flushed_if_tiny(a / b, (a + a) / b); }

ALWAYS_INLINE float flushed_fma(float a, float b, float c) {
    return flushed_if_tiny(fmaf(a, b, c), fmaf(a + a, b, c + c));
}

BINARY(add_f32, float, float, float, canonical(a + b))
BINARY(subtract_f32, float, float, float, canonical(a - b))
BINARY(multiply_f32, float, float, float, canonical((a * b)))
TERNARY(fuse_f32, float, float, float, canonical(fmaf(a, b, c)))
BINARY(divide_f32, float, float, float, canonical(a / b))
UNARY(reciprocal_f32, float, float, canonical(1 / a))
UNARY(root_f32, float, float, canonical(sqrtf(a)))
UNARY(absolute_f32, float, float, canonical(fabsf(a)))
UNARY(negate_f32, float, float, canonical(-a))
BINARY(min_f32, float, float, float, float_min(a, b))
BINARY(max_f32, float, float, float, float_max(a, b))
BINARY(modified_min_f32, float, float, float, extreme(a, b, false, mode))
BINARY(modified_max_f32, float, float, float, extreme(a, b, true, mode))
BINARY(copy_sign_f32, float, float, float, copysignf(b, a))
UNARY(flush_f32, float, float, flushed_result(a))
UNARY(saturate_f32, float, float, saturated(a))

BINARY(add_ftz, float, float, float, flushed_result(flushed(a) + flushed(b)))
BINARY(subtract_ftz, float, float, float, flushed_result(flushed(a) - flushed(b)))
BINARY(multiply_ftz, float, float, float, flushed_product(flushed(a), flushed(b)))
TERNARY(fuse_ftz, float, float, float, flushed_fma(flushed(a), flushed(b), flushed(c)))
BINARY(divide_ftz, float, float, float, flushed_quotient(flushed(a), flushed(b)))
UNARY(reciprocal_ftz, float, float, flushed_quotient(1, flushed(a)))
UNARY(root_ftz, float, float, canonical(sqrtf(flushed(a))))
UNARY(absolute_ftz, float, float, flushed_result(fabsf(a)))
UNARY(negate_ftz, float, float, flushed_result(-a))
BINARY(min_ftz, float, float, float, flushed(float_min(a, b)))
BINARY(max_ftz, float, float, float, flushed(float_max(a, b)))

ALWAYS_INLINE double double_min(double a, double b) {
    double either = double_of_bits(bits_of_double(a < b ? a : b) | (a == b ? bits_of_double(a) : 0));
    return b != b ? a : either;
}

// Doubles keep a NaN's payload, on the GPU as on the host.
BINARY(add_f64, double, double, double, a + b)
BINARY(subtract_f64, double, double, double, a - b)
BINARY(multiply_f64, double, double, double, (a * b))
TERNARY(fuse_f64, double, double, double, fma(a, b, c))
BINARY(divide_f64, double, double, double, a / b)
UNARY(reciprocal_f64, double, double, 1 / a)
UNARY(root_f64, double, double, sqrt(a))
UNARY(absolute_f64, double, double, fabs(a))
UNARY(negate_f64, double, double, -a)
BINARY(min_f64, double, double, double, double_min(a, b))
BINARY(max_f64, double, double, double, -double_min(-a, -b))
BINARY(copy_sign_f64, double, double, double, copysign(b, a))

// ---- Lowering ----

Value emit_flush(Lowering *lowering, Value to, Value from) {
    return emit_lanewise(lowering, flush_f32, 0, to, from, 0, 0);
}

Value emit_saturate(Lowering *lowering, Value to, Value from) {
    return emit_lanewise(lowering, saturate_f32, 0, to, from, 0, 0);
}

uint32_t take_extreme_modifiers(Lowering *lowering) {
    return (take(lowering, "NaN") ? EXTREME_KEEPS_NAN : 0) | (take(lowering, "abs") ? EXTREME_OF_MAGNITUDES : 0) |
           (take(lowering, "xorsign") ? EXTREME_XORS_SIGNS : 0);
}

typedef struct {
    const char *opcode;
    uint32_t source_count;
    bool rounds;
    Handler *f32, *ftz, *f64;
    Handler *modified; // min and max with their rare modifiers
} FloatOperation;

static const FloatOperation OPERATIONS[] = {
    {"add", 2, true, add_f32, add_ftz, add_f64, NULL},
    {"sub", 2, true, subtract_f32, subtract_ftz, subtract_f64, NULL},
    {"mul", 2, true, multiply_f32, multiply_ftz, multiply_f64, NULL},
    {"fma", 3, true, fuse_f32, fuse_ftz, fuse_f64, NULL},
    {"mad", 3, true, fuse_f32, fuse_ftz, fuse_f64, NULL},
    {"div", 2, true, divide_f32, divide_ftz, divide_f64, NULL},
    {"rcp", 1, true, reciprocal_f32, reciprocal_ftz, reciprocal_f64, NULL},
    {"sqrt", 1, true, root_f32, root_ftz, root_f64, NULL},
    {"abs", 1, false, absolute_f32, absolute_ftz, absolute_f64, NULL},
    {"neg", 1, false, negate_f32, negate_ftz, negate_f64, NULL},
    {"min", 2, false, min_f32, min_ftz, min_f64, modified_min_f32},
    {"max", 2, false, max_f32, max_ftz, max_f64, modified_max_f32},
    {"copysign", 2, false, copy_sign_f32, copy_sign_f32, copy_sign_f64, NULL},
};

static void lower_extreme(Lowering *lowering, const FloatOperation *operation, uint32_t modifiers) {
    bool flushes = take(lowering, "ftz");
    uint32_t last = current_instruction(lowering)->operand_count > 3 ? 3 : 2;
    Value value = source_at(lowering, 1, PTX_F32);
    for (uint32_t at = 2; at <= last; at++) {
        Value next = source_at(lowering, at, PTX_F32), to = destination_if(lowering, at == last && !flushes, PTX_F32);
        value = emit_lanewise(lowering, operation->modified, modifiers, to, value, next, 0);
    }
    if (flushes) emit_flush(lowering, destination(lowering, PTX_F32), value);
}

static void lower_operation(Lowering *lowering, const FloatOperation *operation, PtxType type) {
    if (operation->modified && type == PTX_F32) {
        uint32_t modifiers = take_extreme_modifiers(lowering);
        if (modifiers || current_instruction(lowering)->operand_count > 3) {
            lower_extreme(lowering, operation, modifiers);
            return;
        }
    }
    Value in[3] = {0};
    for (uint32_t at = 0; at < operation->source_count; at++) in[at] = source_at(lowering, at + 1, type);
    int rounding = operation->rounds ? take_one_of(lowering, "rn rz rm rp") : -1;
    Handler *run = type == PTX_F64 ? operation->f64 : take(lowering, "ftz") ? operation->ftz : operation->f32;
    bool saturates = type == PTX_F32 && take(lowering, "sat");
    Value to = destination_if(lowering, !saturates, type);
    emit_rounded(lowering, run, MAX(rounding, ROUND_NEAREST), to, in[0], in[1], in[2]);
    if (saturates) emit_saturate(lowering, destination(lowering, type), to);
}

void lower_float(Lowering *lowering, PtxType type) {
    for (size_t at = 0; at < COUNT_OF(OPERATIONS); at++) {
        if (!has_opcode(lowering, OPERATIONS[at].opcode)) continue;
        lower_operation(lowering, &OPERATIONS[at], type);
        return;
    }
    refuse(lowering, NULL);
}

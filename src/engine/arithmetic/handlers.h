// Defines a handler from an expression in its sources `a`, `b` and `c`, and the op's `mode`.
#pragma once
#include "engine/lanes.h"

typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

// With a 16-bit type, the expression runs on both halves of each lane.
ALWAYS_INLINE size_t lane_size(size_t element_bytes) { return element_bytes < 4 ? 4 : element_bytes; }
ALWAYS_INLINE int element_count(size_t element_bytes) { return element_bytes < 4 ? 2 * WARP_SIZE : WARP_SIZE; }

#define UNARY(name, Result, A, expression)                                                                             \
    static const Op *name(Warp *warp, const Op *op, Mask mask) {                                                       \
        const A *as = row(warp, op->slots[1]);                                                                         \
        __attribute__((unused)) uint32_t mode = op->mode;                                                              \
        Result results[sizeof(Result) < 4 ? 2 * WARP_SIZE : WARP_SIZE];                                                \
        for (int at = 0; at < element_count(sizeof(Result)); at++) {                                                   \
            A a = as[at];                                                                                              \
            results[at] = (Result)(expression);                                                                        \
        }                                                                                                              \
        commit(warp, op, op->slots[0], results, lane_size(sizeof(Result)), mask);                                      \
        return op + 1;                                                                                                 \
    }

#define BINARY(name, Result, A, B, expression)                                                                         \
    static const Op *name(Warp *warp, const Op *op, Mask mask) {                                                       \
        const A *as = row(warp, op->slots[1]);                                                                         \
        const B *bs = row(warp, op->slots[2]);                                                                         \
        __attribute__((unused)) uint32_t mode = op->mode;                                                              \
        Result results[sizeof(Result) < 4 ? 2 * WARP_SIZE : WARP_SIZE];                                                \
        for (int at = 0; at < element_count(sizeof(Result)); at++) {                                                   \
            A a = as[at];                                                                                              \
            B b = bs[at];                                                                                              \
            results[at] = (Result)(expression);                                                                        \
        }                                                                                                              \
        commit(warp, op, op->slots[0], results, lane_size(sizeof(Result)), mask);                                      \
        return op + 1;                                                                                                 \
    }

#define TERNARY(name, Result, AB, C, expression)                                                                       \
    static const Op *name(Warp *warp, const Op *op, Mask mask) {                                                       \
        const AB *as = row(warp, op->slots[1]), *bs = row(warp, op->slots[2]);                                         \
        const C *cs = row(warp, op->slots[3]);                                                                         \
        __attribute__((unused)) uint32_t mode = op->mode;                                                              \
        Result results[WARP_SIZE];                                                                                     \
        EACH_LANE (lane) {                                                                                             \
            AB a = as[lane], b = bs[lane];                                                                             \
            C c = cs[lane];                                                                                            \
            results[lane] = (Result)(expression);                                                                      \
        }                                                                                                              \
        commit(warp, op, op->slots[0], results, sizeof(Result), mask);                                                 \
        return op + 1;                                                                                                 \
    }

// Quicker than a cast, since AVX2 converts only signed words.
ALWAYS_INLINE double word_to_double(u32 value) { return (double)(s32)(value ^ 0x80000000) + 0x1p31; }

ALWAYS_INLINE s64 clamped(s64 value, s64 least, s64 most) {
    return value < least ? least : value > most ? most : value;
}

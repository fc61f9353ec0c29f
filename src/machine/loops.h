// Counted loops, which ptxas unrolls into three: four rounds at a time while four are left, then two, then one.
// Lanes with different counts part ways there, and make other requests than they would in the loop as PTX has it.
#pragma once
#include "ptx/ptx.h"

enum { UNROLLED_COPIES = 4 + 2 + 1 };

// It goes round again while `counter + offset` passes the test; `counter` is as it was when the round began.
typedef struct {
    uint32_t first, last;
    const PtxInstruction *test; // a setp, whose last operand does not change in the loop
    const char *comparison;
    uint32_t counter;
    int64_t offset, step;
} CountedLoop;

// A growable array of the innermost loops whose count may differ from lane to lane, in order.
CountedLoop *loops_with_varying_counts(const PtxFunction *function);

// A copy of the function with those loops unrolled. Every copy of a body keeps the loop's own test, so the results
// cannot change. For each new instruction, `origins` gets the old one's number, or UINT32_MAX.
const PtxFunction *loops_unroll(Arena *arena, const PtxFunction *function, const CountedLoop *loops, size_t count,
                                uint32_t **origins);

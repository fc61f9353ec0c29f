// Counted loops, which ptxas unrolls into three: four rounds at a time while four are left, then two, then one.
// Lanes with different counts part ways there, and make other requests than they would in the loop as PTX has it.
#pragma once
#include "ptx/ptx.h"

enum { UNROLLED_COPIES = 4 + 2 + 1 };

// It goes round again while `counter + offset` passes the test; `counter` is as it was when the round began.
typedef struct {
    uint32_t first, last;
    const PtxInstruction *test; // a setp, only one of whose sources changes in the loop
    uint32_t moving_operand;
    bool count_varies; // from lane to lane
    const char *comparison;
    uint32_t counter;
    int64_t offset, step;
} CountedLoop;

// A growable array of the innermost ones, in order.
CountedLoop *loops_find(const PtxFunction *function);

enum { NO_ORIGIN = UINT32_MAX };

typedef struct {
    uint32_t instruction; // in the old function
    uint32_t copy;        // 0 to 3 in the first part, 4 and 5 in the second, 6 in the third
} LoopOrigin;

// A copy of the function with those loops unrolled. Every copy of a body keeps the loop's own test, so the results
// cannot change. For each new instruction, `origins` gets where it came from.
const PtxFunction *loops_unroll(Arena *arena, const PtxFunction *function, const CountedLoop *loops, size_t count,
                                LoopOrigin **origins);

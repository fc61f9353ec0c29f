// Sets the direction in which this thread's processor rounds.
// The compiler knows nothing of it, so the arithmetic must be behind a call that it cannot see through.
#pragma once
#include "engine/arithmetic/float_formats.h"
#include "engine/lanes.h"

#include <fenv.h>

ALWAYS_INLINE void set_rounding(Rounding rounding) {
#ifdef __AVX2__ // no library call computes for us, so the x87 unit's mode, which is slow to set, does not matter
    static const unsigned MODES[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP};
    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | MODES[rounding]);
#else
    static const int MODES[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(MODES[rounding]);
#endif
}

// Follows undefined and made-up lanes through ops whose results come from other lanes.
#pragma once
#include "engine/lanes.h"

enum { MAX_TRACED_RESULTS = 8 };

// The lanes of a source that one lane of a result depends on. Sources and results each count from 0.
typedef Mask Dependence(const Op *op, uint32_t result, uint32_t lane, uint32_t source);

// Sets the results' taint. Only the lanes `read` of the sources matter.
void trace_taint(Warp *warp, const Op *op, Mask mask, Mask read, Dependence *depends);

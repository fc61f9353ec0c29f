/* The operations as plain loops over host memory. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "layouts.h"
#include "plan/planner.h"

/* Fills memory with values on which the operations are exact in any order: any integers, and small whole floats.
 * Floats that are to be `factors` of a recurrence are 1, -1 or, rarely, 0. */
void fill_exactly(char *memory, int64_t bytes, ww_type type, bool factors, generator *random);

/* Takes operands of one shape, so a sum's output has stride 0 along the axis. The output overlaps no input. */
void compute_reference(ww_operation operation, const ww_array operands[WW_OPERANDS], int axis);

#endif

/* Reduces a call to the fewest axes, in the order of the output's memory. */
#include "numbers.h"
#include "planner.h"

#include <string.h>

static void insert_axis(ww_problem *problem, ww_axis axis) {
    int at = problem->rank++;
    for (; at > 0 && problem->axes[at - 1].stride[0] > axis.stride[0]; at--) problem->axes[at] = problem->axes[at - 1];
    problem->axes[at] = axis;
}

static void reverse_axis(ww_axis *axis, char *origin[WW_OPERANDS]) {
    for (int k = 0; k < WW_OPERANDS; k++) {
        if (axis->stride[k]) origin[k] += (axis->extent - 1) * axis->stride[k];
        axis->stride[k] = -axis->stride[k];
    }
}

static bool continues(const ww_axis *inner, const ww_axis *outer) {
    for (int k = 0; k < WW_OPERANDS; k++)
        if (outer->stride[k] != inner->stride[k] * inner->extent) return false;
    return true;
}

static void merge_axes(ww_problem *problem) {
    int kept = 0;
    for (int i = 0; i < problem->rank; i++) {
        if (kept && continues(&problem->axes[kept - 1], &problem->axes[i]))
            problem->axes[kept - 1].extent *= problem->axes[i].extent;
        else
            problem->axes[kept++] = problem->axes[i];
    }
    problem->rank = kept;
}

/* The first axis of a copy counts bytes. Moves them in the widest unit that every address allows. */
static void widen_bytes(ww_problem *problem, char *const origin[WW_OPERANDS]) {
    ww_axis *bytes = &problem->axes[0];
    int64_t bits = bytes->extent | (int64_t)((uintptr_t)origin[0] | (uintptr_t)origin[1]);
    for (int i = 1; i < problem->rank; i++) bits |= problem->axes[i].stride[0] | problem->axes[i].stride[1];
    const int64_t unit = common_alignment(bits, WW_CHUNK);
    problem->size = (int32_t)unit;
    *bytes = (ww_axis){bytes->extent >> log2_down(unit), {unit, unit, 0}};
    if (bytes->extent == 1) memmove(bytes, bytes + 1, sizeof *bytes * (size_t)--problem->rank);
}

static bool is_in_place(const ww_problem *problem, char *const origin[WW_OPERANDS]) {
    return origin[0] == origin[1] || (problem->inputs == 2 && origin[0] == origin[2]);
}

void ww_reduce_problem(ww_problem *problem, char *origin[WW_OPERANDS], ww_operation operation,
                       const ww_array operands[WW_OPERANDS], int axis, ww_gpu gpu) {
    const int64_t size = (int64_t)ww_type_size(operands[0].type);
    problem->operation = operation;
    problem->type = operands[0].type;
    problem->size = (int32_t)size;
    problem->inputs = ww_input_count(operation);
    problem->rank = 0;
    problem->gpu = gpu;
    for (int k = 0; k < WW_OPERANDS; k++) origin[k] = k <= problem->inputs ? operands[k].data : NULL;

    ww_axis own_axis = {0};
    if (operation == WW_COPY) insert_axis(problem, (ww_axis){size, {1, 1, 0}});
    for (int i = operands[0].rank - 1; i >= 0; i--) {
        ww_axis next = {operands[0].shape[i], {0}};
        for (int k = 0; k <= problem->inputs && next.extent > 1; k++) next.stride[k] = operands[k].strides[i] * size;
        if (ww_has_axis(operation) && i == axis) {
            own_axis = next;
        } else if (next.extent > 1) {
            if (next.stride[0] < 0) reverse_axis(&next, origin);
            insert_axis(problem, next);
        }
    }
    merge_axes(problem);
    if (operation == WW_COPY) widen_bytes(problem, origin);
    if (ww_has_axis(operation)) problem->axes[problem->rank++] = own_axis;
    if (problem->rank == 0) problem->axes[problem->rank++] = (ww_axis){1, {problem->size, 0, 0}};

    problem->in_place = is_in_place(problem, origin);
    for (int k = 0; k < WW_OPERANDS; k++) problem->misalignment[k] = (int64_t)((uintptr_t)origin[k] % WW_SECTOR);
}

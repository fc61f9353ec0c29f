/* Picks the kernel, and remembers recent plans: shaping a tile takes longer than a launch. */
#include "parts.h"

#include <string.h>

enum { REMEMBERED_PLANS = 8 };

static bool plan_tiles(ww_tile_plan *plan, const ww_problem *problem) {
    ww_tile tile;
    ww_shape_tile(&tile, problem);
    if (!ww_plan_tiling(&plan->tiling, &tile, 0)) return false;
    ww_plan_store(&plan->store, &tile);
    ww_choose_swizzles(&plan->tiling, problem, &plan->store, NULL);
    plan->terms = (uint32_t)tile.extent[own_axis(problem)];
    plan->term_step = (int32_t)tile.staging[0].stride[own_axis(problem)];
    return true;
}

static bool plan_small_transpose(ww_transpose_plan *plan, const ww_problem *problem) {
    const ww_axis *across = &problem->axes[0], *down = &problem->axes[1];
    const int64_t size = problem->size;
    if (problem->operation != WW_COPY || problem->rank != 2 || (size != 4 && size != 8)) return false;
    if (across->stride[0] != size || down->stride[1] != size || least(across->extent, down->extent) < WW_WARP)
        return false;
    const int64_t out_span = down->extent * down->stride[0], in_span = across->extent * llabs(across->stride[1]);
    if (count_input_bytes(problem) > SMALL_TRANSPOSE_BYTES || most(out_span, in_span) > INT32_MAX) return false;
    *plan = (ww_transpose_plan){(uint32_t)down->extent, (uint32_t)across->extent, (int32_t)(down->stride[0] / size),
                                (int32_t)(across->stride[1] / size)};
    return true;
}

bool ww_make_plan(ww_plan *plan, const ww_problem *problem) {
    plan->scratch_bytes = 0;
    const int64_t length = problem->axes[own_axis(problem)].extent;
    if (problem->operation == WW_SUM && problem->rank > 1 && length > 0 && length <= SHORT_AXIS) {
        plan->kernel = WW_SHORT_SUM_KERNEL;
        return plan_tiles(&plan->tiles, problem);
    }
    if (problem->operation == WW_SUM) {
        plan->kernel = WW_SUM_KERNEL;
        return ww_plan_sum(plan, problem);
    }
    if (is_scan(problem)) {
        plan->kernel = WW_SCAN_KERNEL;
        return ww_plan_scan(plan, problem);
    }
    if (ww_plan_flat(&plan->flat, problem))
        plan->kernel = WW_FLAT_KERNEL;
    else if (ww_plan_rows(&plan->rows, problem))
        plan->kernel = WW_ROW_KERNEL;
    else
        plan->kernel = plan_small_transpose(&plan->transpose, problem) ? WW_TRANSPOSE_KERNEL : WW_TILE_KERNEL;
    return plan->kernel != WW_TILE_KERNEL || plan_tiles(&plan->tiles, problem);
}

const ww_plan *ww_find_plan(const ww_problem *problem) {
    static _Thread_local struct {
        ww_problem problems[REMEMBERED_PLANS]; /* an unused one has rank 0, and so matches nothing */
        ww_plan plans[REMEMBERED_PLANS];
        unsigned next;
    } recent;
    _Static_assert(offsetof(ww_problem, axes) == 8 * sizeof(int32_t) + sizeof problem->misalignment,
                   "problems are compared by their bytes, so they must have no padding");

    const size_t bytes = offsetof(ww_problem, axes) + sizeof(ww_axis) * (size_t)problem->rank;
    for (unsigned age = 1; age <= REMEMBERED_PLANS; age++) {
        const unsigned slot = (recent.next - age) % REMEMBERED_PLANS;
        if (memcmp(&recent.problems[slot], problem, bytes) == 0) return &recent.plans[slot];
    }
    const unsigned slot = recent.next++ % REMEMBERED_PLANS;
    recent.problems[slot].rank = 0;
    if (!ww_make_plan(&recent.plans[slot], problem)) return NULL;
    memcpy(&recent.problems[slot], problem, bytes);
    return &recent.plans[slot];
}

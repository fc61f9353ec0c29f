/* Plans a copy or an add whose operands have their rows in common. */
#include "parts.h"

enum {
    BLOCK_SLOTS = WW_ROW_THREADS * WW_ROW_SLOTS,
    MOST_SLOTS = INT32_MAX / 2, /* leaves room for rounding the grid up */
    MOST_SHARERS = 16,
};

bool ww_plan_flat(ww_flat_plan *plan, const ww_problem *problem) {
    const int64_t bytes = problem->axes[0].extent * problem->size;
    int64_t bits = bytes;
    for (int k = 0; k <= problem->inputs; k++) {
        if (problem->axes[0].stride[k] != problem->size) return false;
        bits |= problem->misalignment[k];
    }
    *plan = (ww_flat_plan){(uint32_t)(bytes / WW_CHUNK), problem->type};
    return problem->rank == 1 && bits % WW_CHUNK == 0 && problem->misalignment[0] == 0 &&
           bytes / WW_CHUNK <= MOST_SLOTS;
}

static bool suits_rows(const ww_problem *problem) {
    const ww_axis *row = &problem->axes[0];
    if (row->stride[0] != problem->size) return false;
    const int64_t row_bytes = row->extent * problem->size;
    int64_t bits = row_bytes | problem->misalignment[0];
    for (int k = 1; k <= problem->inputs; k++)
        if (row->stride[k] != problem->size && row->stride[k] != 0) return false;
    for (int i = 1; i < problem->rank; i++) bits |= problem->axes[i].stride[0];
    return problem->rank == 1 || row_bytes >= (bits % WW_CHUNK ? LONG_RAGGED_ROW : LONG_ALIGNED_ROW);
}

static bool is_ragged(const ww_row_plan *plan, const ww_problem *problem) {
    int64_t bits = plan->row_bytes;
    for (int k = 0; k <= problem->inputs; k++) {
        if (k > 0 && plan->repeats[k - 1]) continue;
        bits |= problem->misalignment[k];
        for (int i = 1; i < problem->rank; i++) bits |= problem->axes[i].stride[k];
    }
    return bits % WW_CHUNK != 0 || plan->row_slots.value * (int64_t)WW_CHUNK != plan->row_bytes;
}

/* Lets the blocks that read the same part of a large broadcast input run side by side, so that it is fetched once. */
static void share_broadcast_input(ww_row_plan *plan, const ww_problem *problem) {
    plan->sharers = plan->shared_period = make_divisor(1);
    for (int k = 1; k <= problem->inputs; k++) {
        int64_t slots = plan->row_slots.value;
        int64_t bytes = plan->repeats[k - 1] ? problem->size : plan->row_bytes;
        for (int i = 1; i < problem->rank; i++) {
            const ww_axis *axis = &problem->axes[i];
            if (axis->stride[k] == 0 && bytes > CACHED_BYTES) {
                const int64_t sharers = divide_up(axis->extent, divide_up(axis->extent, MOST_SHARERS));
                const int64_t period = divide_up(slots, BLOCK_SLOTS);
                plan->sharers = make_divisor(sharers);
                plan->shared_period = make_divisor(period);
                plan->blocks = (uint32_t)round_up(plan->blocks, sharers * period);
                return;
            }
            slots *= axis->extent;
            if (axis->stride[k]) bytes *= axis->extent;
        }
    }
}

bool ww_plan_rows(ww_row_plan *plan, const ww_problem *problem) {
    if (!suits_rows(problem)) return false;
    plan->type = problem->type;
    plan->row_bytes = problem->axes[0].extent * problem->size;
    for (int k = 0; k < WW_INPUTS; k++) plan->repeats[k] = problem->axes[0].stride[k + 1] == 0;

    int64_t rows = 1, start_bits = problem->misalignment[0];
    for (int i = 1; i < problem->rank; i++) {
        rows *= problem->axes[i].extent;
        start_bits |= problem->axes[i].stride[0];
    }
    /* In a long row, pairs of lanes take whole sectors. A short one cannot spare the idle lanes. */
    const int64_t unit = plan->row_bytes >= LONG_RAGGED_ROW ? WW_SECTOR : WW_CHUNK;
    const int64_t lead = unit - common_alignment(start_bits, unit);
    const int64_t row_slots = ((lead + plan->row_bytes + unit - 1) & -unit) / WW_CHUNK;
    if (rows * row_slots > MOST_SLOTS) return false;

    plan->lead_mask = (uint32_t)unit - 1;
    plan->slots = (uint32_t)(rows * row_slots);
    plan->blocks = (uint32_t)divide_up(plan->slots, BLOCK_SLOTS);
    plan->row_slots = make_divisor(row_slots);
    plan->ragged = is_ragged(plan, problem);
    plan->rows.rank = (uint32_t)problem->rank - 1;
    for (int i = 1; i < problem->rank; i++) {
        plan->rows.axes[i - 1].count = make_divisor(problem->axes[i].extent);
        for (int k = 0; k < WW_OPERANDS; k++) plan->rows.axes[i - 1].step[k] = problem->axes[i].stride[k];
    }
    share_broadcast_input(plan, problem);
    return true;
}

/* Estimates how much more a tile's shape costs than moving its bytes once. Only the order of the results matters. */
#include "parts.h"

/* Tiles on an axis are alike but for the last, which this spreads over all of them. */
static double mean_fill(const ww_tile *tile, int axis) {
    if (axis < 0 || is_whole(tile, axis)) return 1;
    return (double)tile->problem->axes[axis].extent / (double)(tile_count(tile, axis) * tile->step[axis]);
}

static double input_waste(const ww_tile *tile, int input) {
    const ww_problem *problem = tile->problem;
    const ww_staging *staging = &tile->staging[input];
    double share = 1, overlap = 1; /* a broadcast input is a smaller share of the traffic */
    for (int axis = 0; axis < problem->rank; axis++) {
        if (problem->axes[axis].stride[input + 1] == 0)
            share /= (double)tile->step[axis];
        else
            overlap *= (double)tile->extent[axis] / (double)tile->step[axis];
    }
    const double per_row = ROW_WASTE + (staging->alignment < WW_SECTOR ? RAGGED_ROW_WASTE : 0);
    const double row_bytes = (double)staging->row_bytes[0] * mean_fill(tile, staging->row_edge);
    return share * (per_row * overlap / row_bytes +
                    (overlap - 1) * (is_scan(problem) ? SCAN_OVERLAP_PERCENT : OVERLAP_PERCENT) / 100);
}

static double output_waste(const ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    const ww_axis_list *row = &tile->output_row;
    const int last = row->axis[row->count - 1];
    const int64_t stride = most(llabs(problem->axes[last].stride[0]), 1);
    const double row_bytes = (double)(stride * tile->step[last]) * mean_fill(tile, last);
    /* With an overlap, the only sectors written in parts are those where the whole axis ends. */
    const bool overlaps = tile->extent[last] > tile->step[last];
    const double between_seams = overlaps ? (double)(stride * problem->axes[last].extent) : row_bytes;
    const double split_sectors = 1 - (double)ww_output_alignment(tile) / WW_SECTOR;
    return ROW_WASTE / row_bytes + split_sectors * SPLIT_SECTOR_WASTE / between_seams;
}

double ww_estimate_waste(const ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    double waste = output_waste(tile), bytes = problem->size;
    for (int input = 0; input < problem->inputs; input++) waste += input_waste(tile, input);
    for (int axis = 0; axis < problem->rank; axis++) bytes *= (double)tile->step[axis] * mean_fill(tile, axis);
    waste += TILE_WASTE / bytes;
    const int own = own_axis(problem);
    if (is_scan(problem) && !is_whole(tile, own)) {
        const int64_t per_line =
            most(problem->size, 4) * problem->inputs * (ww_relay_span(tile) > 1 ? TREE_WASTE : RELAY_WASTE);
        waste += (double)per_line / (double)(tile->step[own] * problem->size);
    }
    return waste;
}

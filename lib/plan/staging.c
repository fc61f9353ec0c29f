/* Lays a tile of a given shape out in shared memory. */
#include "parts.h"

enum { MOST_OUTPUT_ROW_AXES = 3, LONG_OUTPUT_ROW = 8192, LONGEST_STAGED_GAP = 16 };

/* A row of the output runs on while its elements are neighbours. With gaps, it is the first axis alone. */
static void find_output_row(ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    int64_t bytes = problem->size;
    tile->output_row.count = 0;
    for (int i = 0; i < tile->order[0].count && i < MOST_OUTPUT_ROW_AXES; i++) {
        const int axis = tile->order[0].axis[i];
        const bool adjoins = problem->axes[axis].stride[0] == bytes;
        if (i > 0 && (!adjoins || tile->step[axis] == 1 || bytes >= LONG_OUTPUT_ROW)) break;
        tile->output_row.axis[tile->output_row.count++] = axis;
        if (!adjoins || !is_whole(tile, axis)) break;
        bytes *= tile->step[axis];
    }
}

int64_t ww_output_alignment(const ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    const ww_axis_list *row = &tile->output_row;
    const int last = row->axis[row->count - 1];
    int64_t bits = problem->misalignment[0];
    if (!is_whole(tile, last)) bits |= problem->axes[last].stride[0] * tile->step[last];
    for (int i = row->count; i < problem->rank; i++) bits |= problem->axes[tile->order[0].axis[i]].stride[0];
    return common_alignment(bits, WW_SECTOR);
}

/* Where tiles would meet inside a sector of the output, each reads a little further and writes that sector whole.
 * In place that would race, and gain nothing: the sector is in the cache. */
static void overlap_to_seam(ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    const ww_axis_list *row = &tile->output_row;
    const int last = row->axis[row->count - 1];
    if (problem->in_place || problem->axes[row->axis[0]].stride[0] != problem->size || is_whole(tile, last)) return;
    if (problem->operation == WW_SUM || (is_scan(problem) && last == own_axis(problem))) return;
    const int64_t reach = WW_SECTOR - ww_output_alignment(tile);
    const int64_t extent = tile->step[last] + divide_up(reach, problem->axes[last].stride[0]);
    tile->extent[last] = least(extent, problem->axes[last].extent);
}

static void extend_row(ww_staging *staging, const ww_tile *tile, int axis, int64_t stride) {
    const int64_t extents[2] = {tile->extent[axis], edge_extent(tile, axis)};
    for (int at_edge = 0; at_edge < 2; at_edge++) {
        staging->row_bytes[at_edge] += (extents[at_edge] - 1) * llabs(stride);
        staging->row_start[at_edge] += least(0, (extents[at_edge] - 1) * stride);
    }
    staging->stride[axis] = stride;
    staging->row_edge = axis;
}

/* Sorts an input's axes into those within a row and those between rows, and returns the bits of the rows' starts. */
static int64_t find_input_rows(ww_staging *staging, const ww_tile *tile, int operand) {
    const ww_problem *problem = tile->problem;
    /* A scan leaves its results where its last input was, so there each element needs a place of its own. */
    const bool overwritten = is_scan(problem) && operand == problem->inputs;
    *staging = (ww_staging){.row_edge = -1, .row_bytes = {problem->size, problem->size}};
    int64_t start_bits = problem->misalignment[operand];
    bool row_is_open = true;
    for (int i = 0; i < tile->order[operand].count; i++) {
        const int axis = tile->order[operand].axis[i];
        const int64_t stride = problem->axes[axis].stride[operand], gap = llabs(stride) - staging->row_bytes[0];
        if (!is_whole(tile, axis)) start_bits |= stride * tile->step[axis];
        if (tile->extent[axis] == 1 || (stride == 0 && !overwritten)) continue;
        if (row_is_open && gap <= LONGEST_STAGED_GAP && (gap >= 0 || !overwritten)) {
            extend_row(staging, tile, axis, stride);
            row_is_open = is_whole(tile, axis);
        } else {
            staging->rows.axis[staging->rows.count++] = axis;
            start_bits |= stride;
        }
    }
    return start_bits;
}

static int64_t lay_out_input(ww_tile *tile, int input, int64_t start) {
    const ww_problem *problem = tile->problem;
    const int operand = input + 1;
    ww_staging *staging = &tile->staging[input];
    const int64_t origin_bits = find_input_rows(staging, tile, operand);
    const int64_t reversed_bits = staging->row_start[0] | staging->row_start[1];
    staging->alignment = common_alignment(origin_bits | reversed_bits, WW_SECTOR);

    /* An asynchronous copy fetches a sector twice if its halves go to two sectors, and takes extra passes if a cache
     * line goes to two lines. Avoiding that takes padding, which only longer rows can afford. */
    const int64_t row_bytes = staging->row_bytes[0];
    staging->congruence = row_bytes >= ROW_FOR_LINES     ? WW_CACHE_LINE
                          : row_bytes >= ROW_FOR_SECTORS ? WW_SECTOR
                                                         : WW_CHUNK;

    /* Rows must not share a chunk. */
    const int64_t slack = most(WW_CHUNK - staging->alignment, 0);
    int64_t bytes = staging->row_bytes[0];
    for (int i = 0; i < staging->rows.count; i++) {
        const int axis = staging->rows.axis[i];
        const int64_t closest = bytes + slack;
        staging->stride[axis] = closest + ((problem->axes[axis].stride[operand] - closest) & (staging->congruence - 1));
        bytes += (tile->extent[axis] - 1) * staging->stride[axis];
    }
    staging->origin = start + round_up(-staging->row_start[0], staging->congruence);
    staging->end = round_up(staging->origin + staging->congruence - 1 + staging->row_start[0] + bytes, WW_CACHE_LINE);
    return staging->end;
}

int64_t ww_lay_out_tile(ww_tile *tile) {
    for (int axis = 0; axis < tile->problem->rank; axis++) tile->extent[axis] = tile->step[axis];
    find_output_row(tile);
    overlap_to_seam(tile);
    int64_t bytes = 0;
    for (int input = 0; input < tile->problem->inputs; input++) bytes = lay_out_input(tile, input, bytes);
    return bytes;
}

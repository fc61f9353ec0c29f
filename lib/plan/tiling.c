/* Turns a tile's shape into what the kernels need to find, stage and store it. */
#include "parts.h"

enum {
    LINE_LANES = 8, /* these write one cache line, and a warp four rows, which are neighbours in a gathered input */
    ROW_COST = 3,   /* finding a row, against moving one item of it */
};

ww_spread ww_make_spread(int64_t lanes, int64_t rows, int64_t width) {
    return (ww_spread){make_divisor(lanes), make_divisor(rows), (uint32_t)width};
}

/* Picks the spread that leaves a thread the least to do. */
static ww_spread spread_rows(const ww_tile *tile, int64_t rows, int64_t items, int64_t most_lanes, int64_t item_cost) {
    const int64_t lanes = least(items, most_lanes), groups = tile->threads / lanes;
    const int64_t fewest_rows = most_lanes == LINE_LANES ? least(rows, WW_WARP / LINE_LANES) : 1;
    int64_t best_rows = 1, best_cost = INT64_MAX;
    for (int64_t limit = groups; limit >= 1; limit /= 2) {
        if (limit < fewest_rows && limit < groups) break;
        const int64_t at_once = least(rows, limit), width = groups / at_once * lanes;
        const int64_t cost = divide_up(rows, at_once) * (ROW_COST + divide_up(items, width) * item_cost);
        if (cost < best_cost) {
            best_rows = at_once;
            best_cost = cost;
        }
    }
    return ww_make_spread(lanes, best_rows, groups / best_rows * lanes);
}

void ww_plan_walk(ww_walk *walk, const ww_tile *tile, const ww_axis_list *axes, int operand) {
    *walk = (ww_walk){.rank = (uint32_t)most(axes->count, 1), .count = 1, .axes = {{.extent = make_divisor(1)}}};
    for (int i = 0; i < axes->count; i++) {
        const int axis = axes->axis[i];
        ww_walk_axis *entry = &walk->axes[(i + 1) % axes->count];
        entry->global = tile->problem->axes[axis].stride[operand];
        for (int input = 0; input < tile->problem->inputs; input++)
            entry->shared[input] = (int32_t)tile->staging[input].stride[axis];
        entry->extent = make_divisor(tile->extent[axis]);
        entry->edge_extent = (uint16_t)edge_extent(tile, axis);
        entry->edge = (uint16_t)tile->edge[axis];
        walk->count *= entry->extent.value;
    }
}

/* Tiles that are close in any operand's memory should be close in time, to share DRAM pages and cached sectors. */
static int64_t closeness(const ww_tile *tile, int axis) {
    const ww_problem *problem = tile->problem;
    const int64_t far = (int64_t)1 << 48;
    int64_t closest = far;
    for (int k = problem->operation == WW_SUM; k <= problem->inputs; k++) {
        const int64_t distance = least(llabs(problem->axes[axis].stride[k]) * tile->step[axis], far);
        int64_t bytes = problem->size;
        for (int other = 0; other < problem->rank; other++)
            if (problem->axes[other].stride[k]) bytes *= problem->axes[other].extent;
        if (distance || bytes > CACHED_BYTES) closest = least(closest, distance * (k ? OUTPUT_ORDER_WEIGHT : 1));
    }
    return closest * least(1 + tile_count(tile, axis) / CACHED_TILES, 16);
}

static bool plan_grid(ww_tiling *tiling, ww_tile *tile, int64_t own_blocks) {
    const ww_problem *problem = tile->problem;
    const int own = ww_has_axis(problem->operation) ? own_axis(problem) : -1;
    ww_axis_list cut = {0};
    int64_t key[WW_AXES];
    for (int axis = 0; axis < problem->rank; axis++) {
        if (is_whole(tile, axis)) continue;
        key[axis] = closeness(tile, axis);
        if (axis != own) cut.axis[cut.count++] = axis;
    }
    sort_by_key(cut.axis, cut.count, key);
    if (own >= 0 && !is_whole(tile, own)) cut.axis[cut.count++] = own;

    int64_t blocks = 1;
    tiling->grid.rank = (uint32_t)cut.count;
    for (int i = 0; i < cut.count; i++) {
        const int axis = cut.axis[i];
        const int64_t count = axis == own ? own_blocks : tile_count(tile, axis);
        blocks *= count;
        if (blocks > INT32_MAX || tile_count(tile, axis) > INT32_MAX) return false;
        tile->edge[axis] = 1u << i;
        tiling->grid.axes[i].count = make_divisor(count);
        for (int k = 0; k < WW_OPERANDS; k++)
            tiling->grid.axes[i].step[k] = problem->axes[axis].stride[k] * tile->step[axis];
    }
    tiling->blocks = (uint32_t)blocks;
    return true;
}

static void plan_stage(ww_stage *stage, const ww_tile *tile, int input) {
    const ww_staging *staging = &tile->staging[input];
    const uint32_t edge = staging->row_edge < 0 ? 0 : tile->edge[staging->row_edge];
    stage->origin = (uint32_t)staging->origin;
    stage->swizzle = WW_NO_SWIZZLE;
    stage->place_mask = (uint32_t)staging->congruence - 1;
    stage->row_start = (ww_clipped){(int32_t)staging->row_start[0], (int32_t)staging->row_start[1], edge};
    stage->row_bytes = (ww_clipped){(int32_t)staging->row_bytes[0], (int32_t)staging->row_bytes[1], edge};
    ww_plan_walk(&stage->rows, tile, &staging->rows, input + 1);
    const int64_t chunks = divide_up(most(WW_CHUNK - staging->alignment, 0) + staging->row_bytes[0], WW_CHUNK);
    /* Going down columns takes a third of the instructions, so it is worth leaving some threads idle. */
    const int64_t period = WW_CHUNK / common_alignment(stage->rows.axes[0].global, WW_CHUNK);
    const int64_t at_once = least(tile->threads / chunks / period * period, stage->rows.count);
    stage->in_columns = stage->rows.rank == 1 && (at_once == stage->rows.count || 2 * at_once * chunks > tile->threads);
    if (stage->in_columns)
        stage->spread = ww_make_spread(chunks, at_once, chunks);
    else
        stage->spread = spread_rows(tile, stage->rows.count, chunks, chunks < 2 * WW_WARP ? chunks : WW_WARP, 1);
}

bool ww_plan_tiling(ww_tiling *tiling, ww_tile *tile, int64_t own_blocks) {
    const ww_problem *problem = tile->problem;
    *tiling = (ww_tiling){.type = problem->type};
    if (!plan_grid(tiling, tile, own_blocks)) return false;
    for (int input = 0; input < problem->inputs; input++) plan_stage(&tiling->stage[input], tile, input);
    tiling->most_shared_bytes = (uint32_t)most_shared_bytes(&problem->gpu);
    tiling->threads = (uint32_t)tile->threads;
    tiling->shared_bytes =
        (uint32_t)most(tile->staging[problem->inputs - 1].end + exchange_bytes(tile), tile->least_shared_bytes);
    return true;
}

static void plan_output_row(ww_store *store, const ww_tile *tile) {
    const ww_axis_list *row = &tile->output_row;
    const int last = row->axis[row->count - 1];
    store->stride = tile->problem->axes[row->axis[0]].stride[0];
    for (int input = 0; input < tile->problem->inputs; input++)
        store->gather[input].step = (int32_t)tile->staging[input].stride[row->axis[0]];

    int64_t period = 1;
    store->period[0] = store->period[1] = make_divisor(1);
    for (int level = 0; level + 1 < row->count; level++) {
        const int inner = row->axis[level], outer = row->axis[level + 1];
        period *= tile->extent[inner];
        store->period[level] = make_divisor(period);
        for (int64_t bit = 0; bit < 2 * WW_CHUNK; bit += period) store->period_bits[level] |= 1u << bit;
        for (int input = 0; input < tile->problem->inputs; input++) {
            const int64_t *stride = tile->staging[input].stride;
            store->gather[input].carry[level] = (int32_t)(stride[outer] - tile->extent[inner] * stride[inner]);
        }
    }
    const int64_t step = is_whole(tile, last) ? tile->extent[last] : tile->step[last];
    store->length =
        (ww_clipped){(int32_t)(period * step), (int32_t)(period * edge_extent(tile, last)), tile->edge[last]};
    store->seam_mask = step < tile->extent[last] ? WW_SECTOR - 1 : 0;
}

static bool has_ragged_rows(const ww_store *store, const ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    int64_t bits = ww_output_alignment(tile) | (store->length.usual | store->length.at_edge) * problem->size;
    return store->stride != problem->size || store->seam_mask || bits % WW_CHUNK;
}

static uint32_t invert_step(const ww_gather *gather, int32_t size) {
    const uint32_t step = (uint32_t)(gather->step / size);
    if (gather->carry[0] || gather->carry[1] || step % 2 == 0 || step == 1 || size == WW_CHUNK) return 0;
    return step * step * step % WW_CHUNK; /* the fourth power of an odd number is 1 modulo 16 */
}

/* The input, if any, that is read across its own rows. */
static int find_gathered_input(const ww_store *store, const ww_problem *problem) {
    const int first = is_scan(problem) ? problem->inputs - 1 : 0;
    for (int input = problem->inputs - 1; input >= first; input--) {
        const ww_gather *gather = &store->gather[input];
        if (abs(gather->step) > problem->size || (gather->step && (gather->carry[0] || gather->carry[1]))) return input;
    }
    return -1;
}

void ww_plan_store(ww_store *store, const ww_tile *tile) {
    const ww_problem *problem = tile->problem;
    *store = (ww_store){0};
    plan_output_row(store, tile);
    store->ragged = has_ragged_rows(store, tile);
    for (int input = 0; input < problem->inputs; input++)
        store->gather[input].inverse = invert_step(&store->gather[input], problem->size);

    ww_axis_list rows = {0};
    for (int i = tile->output_row.count; i < problem->rank; i++)
        if (tile->extent[tile->order[0].axis[i]] > 1 && problem->axes[tile->order[0].axis[i]].stride[0])
            rows.axis[rows.count++] = tile->order[0].axis[i];
    const bool by_chunks = store->stride == problem->size;
    const int64_t items = divide_up(store->length.usual, by_chunks ? WW_CHUNK / problem->size : 1);
    const int gathered = by_chunks && items >= LINE_LANES / 2 ? find_gathered_input(store, problem) : -1;
    if (gathered >= 0) {
        int64_t key[WW_AXES];
        for (int axis = 0; axis < problem->rank; axis++) key[axis] = llabs(tile->staging[gathered].stride[axis]);
        sort_by_key(rows.axis, rows.count, key);
    }
    ww_plan_walk(&store->rows, tile, &rows, 0);
    if (gathered >= 0)
        store->spread = spread_rows(tile, store->rows.count, items, LINE_LANES, 1 + WW_CHUNK / 2 / problem->size);
    else
        store->spread = spread_rows(tile, store->rows.count, items,
                                    by_chunks && store->rows.count >= WW_WARP ? LINE_LANES : WW_WARP, 1);
}

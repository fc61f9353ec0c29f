#include "planner.h"

#include "../plan/numbers.h"

#include <string.h>

enum {
    LEAST_TENSOR_TERMS = 64,     /* with fewer, the float32 error bound leaves no room for the splitting's error */
    MOST_TENSOR_TERMS = 1 << 19, /* one tile of each factor still fits in the scratch memory */
    MOST_SPLITS = 512,
    LONGEST_CHAIN = 640,
    CACHED_FLOATS = 7000000,
    MOST_SEGMENTS = 64,
    MOST_OUTPUTS = 1 << 30,
};

#define TILE_SHAPE(name, rows, columns, step, own_rows, own_columns)                                                   \
    [name] = {{rows, columns},                                                                                         \
              step,                                                                                                    \
              own_rows * own_columns > WW_TWO_LEVEL_SUMS                                                               \
                  ? WW_PRODUCT_THREADS * own_rows * own_columns / (rows * columns)                                     \
                  : 0},
#define VECTOR_SHAPE(name, rows, columns, step, along_terms) [name] = {{rows, columns}, step, 0},
static const struct {
    int lines[2], step;
    int one_level_slices; /* the registers that share an element's terms, if each adds its share in a single chain */
} shapes[WW_PRODUCT_METHODS] = {[WW_TENSOR_CORES] = {{WW_TENSOR_TILE, WW_TENSOR_TILE}, WW_TENSOR_STEP, 0},
                                WW_PLAIN_TILES(TILE_SHAPE) WW_VECTOR_TILES(VECTOR_SHAPE)};

/* Microseconds, fitted to the times of every method on random shapes on an H100. */
static const struct cost {
    int resident; /* blocks in a wave, on one multiprocessor */
    double call, block, wave;
    double step;      /* a block's share of its multiprocessor for each step */
    double turning;   /* more for each step, if both factors run along their terms */
    double wave_step; /* how long a step takes at least */
} costs[WW_PRODUCT_METHODS] = {
    [WW_TILE_128X128] = {2, 0.204, 0.319, 2.04, 1.53, 0.155, 0.213},
    [WW_TILE_32X128] = {2, 1.02, 0.57, 0.632, 0.79, 0.253, 0.494},
    [WW_TILE_32X32] = {3, 1.36, 0.275, 0.511, 0.425, 0.0961, 0.355},
    [WW_TILE_16X64] = {3, 1.22, 0.318, 0.468, 0.476, 0.213, 0.404},
    [WW_TILE_8X32] = {3, 1.16, 0.229, 0.491, 0.344, 0.183, 0.38},
    [WW_BLOCK_DOTS] = {4, 1.87, 0.0772, 0.203, 0.0546, 0.0238, 0.0539},
    [WW_WARP_DOTS] = {4, 1.95, 0.00608, 0.0355, 0.163, 0.0398, 0.124},
    [WW_LANE_DOTS] = {4, 1.76, 0.00646, 0.0453, 0.153, 0.0495, 0.219},
    [WW_TENSOR_CORES] = {1, 5.53, 2.46, 2.46, 0.0522, 0.00917, 0.817},
};
static const double splitting = 2.4, each_partial_sum = 1.74e-06, each_packed = 3.85e-06, each_read = 1.24e-06;
static const double uncached_factor = 1.63; /* on a step's least time, if the factors do not fit in the cache */
static const double unhidden_share = 0.601; /* of the shorter of two things that overlap */

/* A batch axis along which only one factor moves is often just more lines of that factor. */
static bool fold_into_lines(ww_product *product, const ww_batch_axis *axis) {
    for (int side = 0; side < 2; side++) {
        ww_factor *factor = &product->factors[side];
        if (axis->stride[2 - side]) continue;
        if (factor->lines == 1) {
            factor->line_stride = axis->stride[1 + side];
            factor->out_stride = axis->stride[0];
        }
        if (axis->stride[1 + side] != factor->lines * factor->line_stride) continue;
        if (axis->stride[0] != factor->lines * factor->out_stride) continue;
        factor->lines *= axis->extent;
        return true;
    }
    return false;
}

/* The narrow tiles have few rows, and the others store best along their columns. */
static bool is_better_exchanged(const ww_product *product) {
    const ww_factor *left = &product->factors[0], *right = &product->factors[1];
    if (least(left->lines, right->lines) <= 64 && left->lines != right->lines) return right->lines < left->lines;
    return llabs(left->out_stride) < llabs(right->out_stride);
}

/* Nothing vouches for a stride that is never taken. */
static int64_t stride_of(const ww_array *array, int axis) { return array->shape[axis] > 1 ? array->strides[axis] : 0; }

void ww_reduce_product(ww_product *product, ww_memory *memory, const ww_array operands[WW_OPERANDS]) {
    const ww_array *out = &operands[0], *a = &operands[1], *b = &operands[2];
    const int row = out->rank - 2, column = out->rank - 1;
    *product = (ww_product){
        .factors = {{out->shape[row], stride_of(a, row), stride_of(a, column), stride_of(out, row)},
                    {out->shape[column], stride_of(b, column), stride_of(b, row), stride_of(out, column)}},
        .terms = a->shape[column],
    };
    for (int axis = row - 1; axis >= 0; axis--) {
        const ww_batch_axis batch = {out->shape[axis], {out->strides[axis], a->strides[axis], b->strides[axis]}};
        if (batch.extent > 1 && !fold_into_lines(product, &batch)) product->batch[product->batch_rank++] = batch;
    }
    *memory = (ww_memory){.origin = {out->data, a->data, b->data}};
    if (!is_better_exchanged(product)) return;

    const ww_product given = *product;
    for (int side = 0; side < 2; side++) {
        memory->origin[1 + side] = operands[2 - side].data;
        product->factors[side] = given.factors[1 - side];
        for (int axis = 0; axis < given.batch_rank; axis++)
            product->batch[axis].stride[1 + side] = given.batch[axis].stride[2 - side];
    }
}

static int64_t count_batches(const ww_product *product) {
    int64_t batches = 1;
    for (int axis = 0; axis < product->batch_rank; axis++) batches *= product->batch[axis].extent;
    return batches;
}

static int64_t count_outputs(const ww_product *product) {
    return count_batches(product) * product->factors[0].lines * product->factors[1].lines;
}

static int64_t count_tiles(const ww_product *product, ww_product_method method) {
    return count_batches(product) * divide_up(product->factors[0].lines, shapes[method].lines[0]) *
           divide_up(product->factors[1].lines, shapes[method].lines[1]);
}

static size_t reserve(ww_product_plan *plan, int64_t bytes) {
    const size_t start = plan->scratch_bytes;
    plan->scratch_bytes += (size_t)round_up(bytes, 1024);
    return start;
}

static void lay_out_packing(ww_product_plan *plan) {
    int64_t lines[2];
    for (int side = 0; side < 2; side++) {
        plan->tensor_tiles[side] = divide_up(plan->product.factors[side].lines, WW_TENSOR_TILE);
        lines[side] = (int64_t)plan->batches * plan->tensor_tiles[side] * WW_TENSOR_TILE;
    }
    plan->tensor_items = count_tiles(&plan->product, WW_TENSOR_CORES) * plan->splits;
    plan->steps = divide_up(plan->product.terms, WW_TENSOR_STEP);
    const int64_t wanted = divide_up((int64_t)plan->multiprocessors * 32 * WW_PACK_LINES, lines[0] + lines[1]);
    plan->segment_steps = round_up(divide_up(plan->steps, least(wanted, MOST_SEGMENTS)), 2);
    plan->segments = divide_up(plan->steps, plan->segment_steps);
    plan->doubts = reserve(plan, (int64_t)plan->items * 16);
    for (int side = 0; side < 2; side++) {
        plan->packings[side].maxima = reserve(plan, lines[side] * plan->segments * 4);
        plan->packings[side].scales = reserve(plan, lines[side] * 8);
        plan->packings[side].tiles = reserve(plan, lines[side] / WW_TENSOR_TILE * plan->steps * WW_PACKED_TILE_BYTES);
    }
}

void ww_lay_out_product(ww_product_plan *plan, const ww_product *product, ww_product_method method, int64_t splits,
                        int multiprocessors) {
    static const int repair_tile[2] = {WW_REPAIR_TILE, WW_REPAIR_TILE};
    const int *tile = method == WW_TENSOR_CORES ? repair_tile : shapes[method].lines;
    const int64_t terms = most(product->terms, 1);
    *plan = (ww_product_plan){.product = *product, .method = method, .multiprocessors = multiprocessors};
    plan->batches = count_batches(product);
    plan->split_terms = round_up(divide_up(terms, splits), shapes[method].step);
    plan->splits = divide_up(terms, plan->split_terms);
    for (int side = 0; side < 2; side++) plan->tiles[side] = divide_up(product->factors[side].lines, tile[side]);
    plan->items = plan->batches * plan->splits * plan->tiles[0] * plan->tiles[1];
    if (plan->splits > 1) reserve(plan, count_outputs(product) * plan->splits * 4);
    if (method == WW_TENSOR_CORES) lay_out_packing(plan);
}

static double estimate_time(const ww_product *product, ww_product_method method, int64_t splits, int multiprocessors) {
    const struct cost *cost = &costs[method];
    const int *tile = shapes[method].lines;
    const bool packs = method == WW_TENSOR_CORES;
    double turned = 0, floats = 0;
    for (int side = 0; side < 2; side++) {
        const ww_factor *factor = &product->factors[side];
        if (ww_runs_along_terms(factor)) turned += (double)tile[side] / (tile[0] + tile[1]);
        floats += (double)(packs ? round_up(factor->lines, WW_TENSOR_TILE) : factor->lines);
    }
    floats *= (double)count_batches(product) * (double)product->terms;

    const int64_t blocks = divide_up(count_tiles(product, method) * splits, multiprocessors);
    const double waves = (double)divide_up(blocks, cost->resident);
    const double steps = (double)divide_up(divide_up(product->terms, splits), shapes[method].step);
    const double busy = steps * (double)blocks * (cost->step + turned * cost->turning);
    const double waiting = steps * waves * cost->wave_step * (floats > CACHED_FLOATS ? uncached_factor : 1),
                 reading = packs ? 0 : floats * each_read;
    const double longer = busy > waiting ? busy : waiting;
    double time = cost->call + (double)blocks * cost->block + waves * cost->wave;
    time += (longer > reading ? longer : reading) + unhidden_share * (busy + waiting - longer);
    if (splits > 1) time += splitting + each_partial_sum * (double)count_outputs(product) * (double)splits;
    return packs ? time + floats * each_packed : time;
}

bool ww_method_suits(ww_product_method method, const ww_product *product) {
    if (method == WW_TENSOR_CORES) return product->terms >= LEAST_TENSOR_TERMS && product->terms <= MOST_TENSOR_TERMS;
    if (shapes[method].lines[0] > 1) return true;
    return product->factors[0].lines == 1 && ww_runs_along_terms(&product->factors[1]) == (method != WW_LANE_DOTS);
}

/* Rounding error grows with the terms that one register adds. Skinny products can afford the splits that limit them. */
static int64_t count_least_splits(const ww_product *product, ww_product_method method) {
    const int slices = shapes[method].one_level_slices;
    if (!slices || least(product->factors[0].lines, product->factors[1].lines) > 128) return 1;
    return divide_up(product->terms, slices * LONGEST_CHAIN);
}

typedef struct {
    ww_product_method method;
    int64_t splits;
} choice;

/* Tries, for each method, the splits that just fill every multiprocessor with 1, 2, ... blocks. */
static choice choose(const ww_product *product, ww_product_means means) {
    choice best = {0, 0};
    double best_time = 0;
    for (ww_product_method method = 0; method < WW_PRODUCT_METHODS; method++) {
        if (method == WW_TENSOR_CORES && !(means.tensor_cores && means.scratch)) continue;
        if (!ww_method_suits(method, product)) continue;
        const int64_t steps = most(divide_up(product->terms, shapes[method].step), 1);
        const int64_t tiles = count_tiles(product, method), fewest = most(count_least_splits(product, method), 1);
        const int64_t limit = means.scratch ? least(steps, MOST_SPLITS) : 1;
        for (int64_t blocks = 0, tried = 0; blocks <= 12; blocks++) {
            const int64_t wanted = least(most(blocks * means.multiprocessors / tiles, fewest), limit);
            if (wanted == tried) continue;
            tried = wanted;
            const int64_t splits = divide_up(steps, divide_up(steps, wanted));
            const double time = estimate_time(product, method, splits, means.multiprocessors);
            if (best.splits && time >= best_time) continue;
            best = (choice){method, splits};
            best_time = time;
        }
    }
    return best;
}

/* Choosing takes as long as a small product, so each thread remembers its latest choices. */
static choice recall_or_choose(const ww_product *product, ww_product_means means) {
    enum { REMEMBERED = 16, FACTS = 9 };
    static _Thread_local struct {
        int64_t facts[FACTS];
        choice choice;
    } latest[REMEMBERED];
    static _Thread_local unsigned next;
    const ww_factor *left = &product->factors[0], *right = &product->factors[1];
    const int64_t facts[FACTS] = {left->lines,
                                  right->lines,
                                  product->terms,
                                  count_batches(product),
                                  ww_runs_along_terms(left),
                                  ww_runs_along_terms(right),
                                  means.multiprocessors,
                                  means.tensor_cores,
                                  means.scratch};
    for (int i = 0; i < REMEMBERED; i++)
        if (memcmp(latest[i].facts, facts, sizeof facts) == 0) return latest[i].choice;
    next = (next + 1) % REMEMBERED;
    memcpy(latest[next].facts, facts, sizeof facts);
    return latest[next].choice = choose(product, means);
}

bool ww_plan_product(ww_product_plan *plan, const ww_product *product, ww_product_means means) {
    if (count_outputs(product) > MOST_OUTPUTS) return false;
    const choice best = recall_or_choose(product, means);
    ww_lay_out_product(plan, product, best.method, best.splits, means.multiprocessors);
    return plan->scratch_bytes <= WW_MOST_PRODUCT_SCRATCH;
}

void ww_halve_product(ww_product halves[2], int64_t offsets[WW_OPERANDS], const ww_product *product) {
    halves[0] = halves[1] = *product;
    for (int axis = product->batch_rank - 1; axis >= 0; axis--) {
        const ww_batch_axis *batch = &product->batch[axis];
        if (batch->extent == 1) continue;
        const int64_t first = batch->extent / 2;
        halves[0].batch[axis].extent = first;
        halves[1].batch[axis].extent -= first;
        for (int k = 0; k < WW_OPERANDS; k++) offsets[k] = first * batch->stride[k];
        return;
    }
    const int side = product->factors[1].lines > product->factors[0].lines;
    const ww_factor *factor = &product->factors[side];
    const int64_t half = factor->lines / 2, first = half < WW_TENSOR_TILE ? half : round_up(half, WW_TENSOR_TILE);
    halves[0].factors[side].lines = first;
    halves[1].factors[side].lines -= first;
    offsets[0] = first * factor->out_stride;
    offsets[1 + side] = first * factor->line_stride;
    offsets[2 - side] = 0;
}

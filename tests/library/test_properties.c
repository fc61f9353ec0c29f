/* Each operation on random shapes, strides, offsets, types and overlaps, against plain loops. Every byte of the
 * output's allocation is compared, gaps included, and allocations end with their last element so that a checker sees
 * any overrun.
 *
 * usage: test_properties [CASES [MOST_ELEMENTS [SEED]]] */
#include "reference.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t cases = 100, most_elements = 60000, first_seed = 1;

typedef struct {
    ww_operation operation;
    int axis;
    layout layouts[WW_OPERANDS];
    int shares_output; /* the input that lies in the output's allocation, or 0 */
} trial;

static void draw_overlap(trial *trial, generator *random) {
    const int input = 1 + (int)random_below(random, ww_input_count(trial->operation));
    layout *out = &trial->layouts[0], *in = &trial->layouts[input];
    const int64_t size = (int64_t)ww_type_size(out->view.type);
    if (trial->operation == WW_RECURRENCE && input == 1 && one_in(random, 2)) return;
    if (trial->operation != WW_SUM && one_in(random, 2)) *in = *out;
    if (one_in(random, 3)) *in = fit_layout(&in->view, size * random_below(random, 40));
    /* Both must see whole elements, counted from the allocation's end. */
    if (in->bytes % size != out->bytes % size) return;
    out->bytes = in->bytes = in->bytes > out->bytes ? in->bytes : out->bytes;
    trial->shares_output = input;
}

static trial draw_trial(ww_operation operation, generator *random) {
    trial trial = {.operation = operation};
    ww_array shape = {.type = WW_UINT8 + (int)random_below(random, WW_FLOAT64)};
    if (operation == WW_COPY && one_in(random, 3)) shape.type = WW_BYTES(1 + random_below(random, 16));
    draw_shape(&shape, random, ww_has_axis(operation), most_elements);
    if (shape.rank && one_in(random, 40)) shape.shape[random_below(random, shape.rank)] = 0;
    if (shape.rank) trial.axis = (int)random_below(random, shape.rank);
    for (int k = 0; k <= ww_input_count(operation); k++) {
        ww_array own = shape;
        if (k == 0 && operation == WW_SUM) own.shape[trial.axis] = 1;
        const bool broadcasts = k > 0 && operation != WW_SUM && operation != WW_CUMSUM && one_in(random, 4);
        for (int axis = 0; broadcasts && axis < own.rank; axis++)
            if (one_in(random, 2)) own.shape[axis] = 1;
        trial.layouts[k] = draw_layout(&own, random, k > 0);
    }
    if (one_in(random, 5)) draw_overlap(&trial, random);
    return trial;
}

static ww_status perform(const trial *trial, const ww_array *arrays) {
    switch (trial->operation) {
    case WW_COPY: return ww_copy(&arrays[0], &arrays[1], NULL);
    case WW_ADD: return ww_add(&arrays[0], &arrays[1], &arrays[2], NULL);
    case WW_SUM: return ww_sum(&arrays[0], &arrays[1], trial->axis, NULL);
    case WW_CUMSUM: return ww_cumsum(&arrays[0], &arrays[1], trial->axis - arrays[0].rank, NULL);
    case WW_RECURRENCE: return ww_recurrence(&arrays[0], &arrays[1], &arrays[2], trial->axis, NULL);
    }
    return WW_ERROR_ARGUMENT;
}

static ww_array placed(const layout *layout, char *memory) {
    ww_array array = layout->view;
    array.data = memory + layout->origin;
    return array;
}

static ww_array stretched(ww_array array, const ww_array *to) {
    for (int axis = 0; axis < array.rank; axis++) {
        if (array.shape[axis] == 1) array.strides[axis] = 0;
        array.shape[axis] = to->shape[axis];
    }
    return array;
}

static bool agrees_with_reference(const trial *trial, generator *random) {
    const int inputs = ww_input_count(trial->operation);
    const ww_array *full = &trial->layouts[trial->operation == WW_SUM].view;
    const size_t out_bytes = (size_t)trial->layouts[0].bytes;
    char *host[WW_OPERANDS] = {0}, *device[WW_OPERANDS] = {0};
    ww_array on_host[WW_OPERANDS] = {0}, on_device[WW_OPERANDS] = {0};
    for (int k = 0; k <= inputs; k++) {
        const layout *layout = &trial->layouts[k];
        const bool shared = k > 0 && k == trial->shares_output;
        const bool factors = trial->operation == WW_RECURRENCE && (k ? k : trial->shares_output) == 1;
        host[k] = test_malloc((size_t)layout->bytes);
        if (shared)
            memcpy(host[k], host[0], out_bytes);
        else
            fill_exactly(host[k], layout->bytes, full->type, factors, random);
        device[k] = shared ? device[0] : upload(host[k], (size_t)layout->bytes);
        on_host[k] = stretched(placed(layout, host[k]), full);
        on_device[k] = placed(layout, device[k]);
    }
    assert_ok(perform(trial, on_device));
    compute_reference(trial->operation, on_host, trial->axis);
    char *result = test_malloc(out_bytes);
    download(result, device[0], out_bytes);
    const bool agrees = memcmp(result, host[0], out_bytes) == 0;

    test_free(result);
    for (int k = 0; k <= inputs; k++) {
        test_free(host[k]);
        if (k == 0 || k != trial->shares_output) assert_cuda(cudaFree(device[k]));
    }
    return agrees;
}

static void check_operation(ww_operation operation) {
    for (int64_t seed = first_seed; seed < first_seed + cases; seed++) {
        generator random = {(uint64_t)seed << 8 | operation};
        const trial trial = draw_trial(operation, &random);
        if (agrees_with_reference(&trial, &random)) continue;
        for (int k = 0; k <= ww_input_count(operation); k++) print_layout(k ? "input" : "output", &trial.layouts[k]);
        fail_msg("seed %ld, axis %d, input in the output's memory: %d", (long)seed, trial.axis, trial.shares_output);
    }
}

static void copy_matches_plain_loops(UNUSED_STATE) { check_operation(WW_COPY); }
static void add_matches_plain_loops(UNUSED_STATE) { check_operation(WW_ADD); }
static void sum_matches_plain_loops(UNUSED_STATE) { check_operation(WW_SUM); }
static void cumsum_matches_plain_loops(UNUSED_STATE) { check_operation(WW_CUMSUM); }
static void recurrence_matches_plain_loops(UNUSED_STATE) { check_operation(WW_RECURRENCE); }

int main(int argc, char **argv) {
    if (argc > 1) cases = strtol(argv[1], NULL, 10);
    if (argc > 2) most_elements = strtol(argv[2], NULL, 10);
    if (argc > 3) first_seed = strtol(argv[3], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copy_matches_plain_loops),       cmocka_unit_test(add_matches_plain_loops),
        cmocka_unit_test(sum_matches_plain_loops),        cmocka_unit_test(cumsum_matches_plain_loops),
        cmocka_unit_test(recurrence_matches_plain_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* ww_matmul on random shapes, layouts and values, against float64 element by element; and its refusals.
 *
 * usage: test_matmul [CASES [LONGEST_SIDE [SEED]]] */
#include "layouts.h"
#include "testing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t cases = 60, longest = 150, first_seed = 1;

typedef enum { INTEGERS, ORDINARY, FAINT_SPOTS, WHOLE_RANGE, SUBNORMAL, NEAR_LIMIT, SPECIAL, VALUE_KINDS } values;

typedef struct {
    layout layout;
    char *host, *device;
    ww_array view;
} operand;

static float draw_value(values kind, int side, int64_t line, int64_t term, generator *random) {
    const float ordinary = (float)(random_below(random, 1 << 25) - (1 << 24)) * 0x1p-24f;
    const float specials[] = {INFINITY, -INFINITY, NAN};
    switch (kind) {
    case INTEGERS: return (float)(random_below(random, 17) - 8);
    case FAINT_SPOTS: /* the few large values of these lines meet only zeros */
        if (line % 29 == 0 && term < 2) return term == side ? 0x1p40f : 0;
        return line % 31 == 1 || term < 2 ? 0 : ordinary;
    case WHOLE_RANGE: return ldexpf(ordinary, (side ? -1 : 1) * (int)(term * 37 % 241 - 120));
    case SUBNORMAL: return ldexpf(ordinary, side ? (int)(line % 3) * 50 : (int)(line % 50) - 149);
    case NEAR_LIMIT: return side ? ldexpf(fabsf(ordinary), -(int)(line % 40)) : fabsf(ordinary) * FLT_MAX;
    case SPECIAL: return line % 67 == 3 && one_in(random, 200) ? specials[random_below(random, 3)] : ordinary;
    default: return ordinary;
    }
}

static char *locate(const operand *operand, int64_t index) {
    return operand->host + operand->layout.origin + element_offset(&operand->layout.view, index);
}

static float value_at(const operand *operand, int64_t index) {
    float value;
    memcpy(&value, locate(operand, index), sizeof value);
    return value;
}

/* The side is 0 for a, 1 for b, and -1 for the output. */
static operand make_operand(const int64_t shape[3], int side, values kind, generator *random) {
    const ww_array whole = ww_contiguous(NULL, WW_FLOAT32, 3, shape);
    operand made = {.layout = one_in(random, 3) ? fit_layout(&whole, 0) : draw_layout(&whole, random, false)};
    made.host = malloc(made.layout.bytes + 1);
    memset(made.host, 0x7f, made.layout.bytes + 1);
    for (int64_t i = 0; side >= 0 && i < count_elements(&whole); i++) {
        const int64_t row = i / shape[2] % shape[1], column = i % shape[2];
        const float value = draw_value(kind, side, side ? column : row, side ? row : column, random);
        memcpy(locate(&made, i), &value, sizeof value);
    }
    made.device = upload(made.host, made.layout.bytes ? made.layout.bytes : 1);
    made.view = made.layout.view;
    made.view.data = made.device + made.layout.origin;
    return made;
}

static bool is_acceptable(float result, const float *left, const float *right, int64_t terms, values kind) {
    double sum = 0, magnitude = 0;
    for (int64_t k = 0; k < terms; k++) {
        sum += (double)left[k] * right[k];
        magnitude += fabs((double)left[k] * right[k]);
    }
    if (isnan(sum)) return isnan(result);
    if (isinf(sum) || kind == INTEGERS) return result == sum;
    /* Far inside the bound of terms * 2^-24, once there are many terms. */
    const double allowed =
        fmin((double)terms + 1, 8 * sqrt((double)terms)) * 0x1p-24 * magnitude + (double)terms * 0x1p-149;
    return isinf(result) ? result > 0 && sum + allowed > FLT_MAX : fabs(result - sum) <= allowed;
}

/* A factor's lines, one after another. */
static float *gather_lines(const operand *factor, int side) {
    const int64_t *shape = factor->view.shape, count = count_elements(&factor->view), size = shape[1] * shape[2];
    float *lines = calloc(count + 1, sizeof(float));
    for (int64_t i = 0; i < count; i++)
        lines[side ? i / size * size + i % shape[2] * shape[1] + i % size / shape[2] : i] = value_at(factor, i);
    return lines;
}

static void check_result(operand *out, const operand *a, const operand *b, values kind, int64_t seed) {
    const int64_t m = out->view.shape[1], n = out->view.shape[2], k = a->view.shape[2];
    float *rows = gather_lines(a, 0), *columns = gather_lines(b, 1);
    for (int64_t i = 0; i < count_elements(&out->view); i++) {
        const int64_t batch = i / (m * n), row = batch % a->view.shape[0] * m + i / n % m;
        const int64_t column = batch % b->view.shape[0] * n + i % n;
        if (!is_acceptable(value_at(out, i), rows + row * k, columns + column * k, k, kind))
            fail_msg("seed %ld, values %d, %ld x %ld x %ld: element %ld is %g", seed, kind, m, n, k, i,
                     value_at(out, i));
        memset(locate(out, i), 0x7f, sizeof(float));
    }
    for (int64_t byte = 0; byte < out->layout.bytes; byte++)
        if (out->host[byte] != 0x7f) fail_msg("seed %ld: byte %ld, in a gap, was written", seed, byte);
    free(rows);
    free(columns);
}

static int64_t draw_side(generator *random) { return 1 + random_below(random, one_in(random, 4) ? 20 : longest); }

static void try_seed(int64_t seed) {
    generator random = {(uint64_t)seed};
    const values kind = (values)(seed % VALUE_KINDS);
    const int64_t m = draw_side(&random), n = draw_side(&random), batches = one_in(&random, 3) ? 3 : 1;
    const int64_t k = one_in(&random, 20) ? 0 : draw_side(&random) * (m * n < longest * 20 ? 20 : 1);
    const int64_t repeats = random_below(&random, 4); /* 0 or 1 names a factor that all the batches share */
    operand out = make_operand((int64_t[]){batches, m, n}, -1, kind, &random);
    operand a = make_operand((int64_t[]){repeats == 0 ? 1 : batches, m, k}, 0, kind, &random);
    operand b = make_operand((int64_t[]){repeats == 1 ? 1 : batches, k, n}, 1, kind, &random);
    char *first = malloc(out.layout.bytes);
    for (int run = 0; run < 2; run++) {
        assert_ok(ww_matmul(&out.view, &a.view, &b.view, NULL));
        download(run ? out.host : first, out.device, out.layout.bytes);
    }
    assert_true(memcmp(first, out.host, out.layout.bytes) == 0);
    check_result(&out, &a, &b, kind, seed);
    free(first);
    const operand *const all[] = {&out, &a, &b};
    for (int i = 0; i < 3; i++) {
        free(all[i]->host);
        assert_cuda(cudaFree(all[i]->device));
    }
}

static void random_products_are_accurate_and_repeatable(UNUSED_STATE) {
    for (int64_t seed = first_seed; seed < first_seed + cases; seed++) try_seed(seed);
}

static void takes_vectors_and_works_in_place(UNUSED_STATE) {
    float host[7] = {1, 2, 3, 4, 5, 6, 0}, *device = upload(host, sizeof host);
    const ww_array matrix = ww_contiguous(device, WW_FLOAT32, 2, (int64_t[]){2, 2});
    const ww_array vector = ww_contiguous(device + 4, WW_FLOAT32, 1, (int64_t[]){2});
    const ww_array number = ww_contiguous(device + 6, WW_FLOAT32, 0, NULL);
    assert_ok(ww_matmul(&number, &vector, &vector, NULL));
    assert_ok(ww_matmul(&vector, &matrix, &vector, NULL));
    assert_ok(ww_matmul(&vector, &vector, &matrix, NULL));
    assert_ok(ww_matmul(&matrix, &matrix, &matrix, NULL));
    download(host, device, sizeof host);
    assert_memory_equal(host, ((float[]){7, 10, 15, 22, 134, 190, 61}), sizeof host);
    assert_cuda(cudaFree(device));
}

static void expect_refusal(ww_array out, ww_array a, ww_array b, ww_status status, const char *words) {
    assert_int_equal(ww_matmul(&out, &a, &b, NULL), status);
    if (!strstr(ww_last_error(), words)) fail_msg("the message is: %s", ww_last_error());
}

static void refuses_what_does_not_fit(UNUSED_STATE) {
    float host[18] = {0}, *device = upload(host, sizeof host);
    const ww_array square = ww_contiguous(device, WW_FLOAT32, 2, (int64_t[]){2, 2});
    const ww_array wide = ww_contiguous(device, WW_FLOAT32, 2, (int64_t[]){2, 3});
    const ww_array two = ww_contiguous(device, WW_FLOAT32, 3, (int64_t[]){2, 2, 2});
    const ww_array three = ww_contiguous(device, WW_FLOAT32, 3, (int64_t[]){3, 2, 2});
    ww_array integers = square, on_host = square, folded = square;
    integers.type = WW_INT32;
    on_host.data = host;
    folded.strides[0] = 0;
    expect_refusal(square, wide, square, WW_ERROR_SHAPE, "a has 3 columns, but b has 2 rows");
    expect_refusal(square, square, wide, WW_ERROR_SHAPE, "the result has (2, 3)");
    expect_refusal(two, two, three, WW_ERROR_SHAPE, "batch axes");
    expect_refusal(square, ww_contiguous(device, WW_FLOAT32, 0, NULL), square, WW_ERROR_SHAPE, "a has rank 0");
    expect_refusal(square, square, integers, WW_ERROR_TYPE, "b holds int32");
    expect_refusal(square, on_host, square, WW_ERROR_DEVICE, "a is not in GPU memory");
    expect_refusal(folded, square, square, WW_ERROR_OVERLAP, "strides of out");
    assert_cuda(cudaFree(device));
}

int main(int count, char **arguments) {
    int64_t *const settings[] = {&cases, &longest, &first_seed};
    for (int i = 1; i < count && i <= 3; i++) *settings[i - 1] = strtoll(arguments[i], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_products_are_accurate_and_repeatable),
        cmocka_unit_test(takes_vectors_and_works_in_place),
        cmocka_unit_test(refuses_what_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

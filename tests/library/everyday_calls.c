/* Calls that reach every kernel at a size that fills a GPU, for `warpwise` to look for waste in. */
#include "testing.h"

enum { BYTES = 32 << 20 };

static void *memory[3];

static ww_array matrix(int k, ww_type type, int64_t rows, int64_t columns) {
    return ww_contiguous(memory[k], type, 2, (int64_t[]){rows, columns});
}

static void call_everything(ww_type type, int64_t rows, int64_t columns) {
    const ww_array out = matrix(0, type, rows, columns), a = matrix(1, type, rows, columns);
    const ww_array b = matrix(2, type, rows, columns), transposed = ww_swap_axes(matrix(2, type, columns, rows), 0, 1);
    const ww_array column_sums = matrix(0, type, 1, columns), row_sums = matrix(0, type, rows, 1);
    assert_ok(ww_add(&out, &a, &b, NULL));
    assert_ok(ww_add(&out, &a, &transposed, NULL));
    assert_ok(ww_copy(&out, &transposed, NULL));
    assert_ok(ww_sum(&column_sums, &a, 0, NULL));
    assert_ok(ww_sum(&row_sums, &a, 1, NULL));
    assert_ok(ww_cumsum(&out, &a, 0, NULL));
    assert_ok(ww_cumsum(&out, &a, 1, NULL));
    assert_ok(ww_recurrence(&out, &a, &b, 0, NULL));
}

static void calls_succeed(UNUSED_STATE) {
    for (int k = 0; k < 3; k++) {
        assert_cuda(cudaMalloc(&memory[k], BYTES));
        assert_cuda(cudaMemset(memory[k], 1, BYTES));
    }
    call_everything(WW_FLOAT32, 1024, 1024);
    call_everything(WW_FLOAT32, 2047, 2309);
    call_everything(WW_FLOAT16, 4096, 2304);
    call_everything(WW_FLOAT64, 300000, 5);
    for (int k = 0; k < 3; k++) assert_cuda(cudaFree(memory[k]));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_succeed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

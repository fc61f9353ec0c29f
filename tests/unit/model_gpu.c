#include "model/gpu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

// cmocka needs the headers above.
#include <cmocka.h>

static void finds_cards_by_name(void **state) {
    (void)state;
    size_t count;
    const Gpu *table = gpu_table(&count);
    for (size_t i = 0; i < count; i++) assert_ptr_equal(gpu_named(table[i].name), &table[i]);
    assert_ptr_equal(gpu_named("H100"), gpu_named("h100"));
    assert_null(gpu_named("h10"));
    assert_int_equal(gpu_architecture(gpu_named("p1000")), 75);
    assert_int_equal(gpu_architecture(gpu_named("rtx5090")), 120);
}

static void each_resource_limits_occupancy(void **state) {
    (void)state;
    const Gpu *h100 = gpu_named("h100");
    assert_int_equal(gpu_blocks_per_sm(h100, 32, 16, 0), 32);
    assert_int_equal(gpu_blocks_per_sm(h100, 257, 16, 0), 7);
    assert_int_equal(gpu_blocks_per_sm(h100, 256, 33, 0), 6);
    assert_int_equal(gpu_blocks_per_sm(h100, 128, 16, 57 << 10), 3); // 4 without the reserved KiB
    assert_int_equal(gpu_blocks_per_sm(gpu_named("t4"), 128, 16, 16 << 10), 4);
}

static void blocks_that_do_not_fit_give_zero(void **state) {
    (void)state;
    const Gpu *h100 = gpu_named("h100");
    assert_int_equal(gpu_blocks_per_sm(h100, 0, 16, 0), 0);
    assert_int_equal(gpu_blocks_per_sm(h100, 1025, 16, 0), 0);
    assert_int_equal(gpu_blocks_per_sm(h100, 1024, 65, 0), 0);
    assert_int_equal(gpu_blocks_per_sm(h100, 32, 16, UINT32_MAX), 0);
    assert_int_equal(gpu_max_threads(h100, 72), 896);
    assert_int_equal(gpu_max_threads(gpu_named("jetson-nano"), 64), 512);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_cards_by_name),
                                       cmocka_unit_test(each_resource_limits_occupancy),
                                       cmocka_unit_test(blocks_that_do_not_fit_give_zero)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

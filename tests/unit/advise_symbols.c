#include "advise/symbols.h"
#include "base/containers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static void symbols_read_as_the_user_wrote_them(void **state) {
    (void)state;
    static const struct {
        const char *symbol, *kernel, *bare, *last_parameter;
    } cases[] = {
        {"f", "f", "f", NULL},
        {"_Z1uv", "u", "u", NULL},
        {"_Z3addiPfPKf", "add", "add", "float const*"},
        {"_ZN2ns5scaleIfLi4EEEvPT_NS_4PairIiiEE", "ns::scale<float, 4>", "scale", "ns::Pair<int, int>"},
        {"_Z5applyPFfffE", "apply", "apply", "float (*)(float, float)"},
        {"_ZN33_GLOBAL__N__ec60d56c_4_a_cu__Z1uv4anonEPf", "anon", "anon", "float*"},
        {"__nv_static_22__ec60d56c_4_a_cu__Z1uv__Z2stPf", "st", "st", "float*"},
        {"_ZZ2trILi32EEvPfiE4tile", "tr<32>(float*, int)::tile", "tile", NULL},
        {"__nv_static_99", "__nv_static_99", "__nv_static_99", NULL},
        {"_Zbroken", "_Zbroken", "_Zbroken", NULL},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(symbol_kernel_name(&arena, cases[i].symbol), cases[i].kernel);
        assert_string_equal(symbol_bare_name(&arena, cases[i].symbol), cases[i].bare);
        const char **types = symbol_parameter_types(&arena, cases[i].symbol);
        assert_string_equal(types ? arrlast(types) : "", cases[i].last_parameter ? cases[i].last_parameter : "");
        arrfree(types);
    }
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(symbols_read_as_the_user_wrote_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

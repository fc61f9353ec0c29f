#include "report/printable.h"

#include <jansson.h>
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void controls_and_bad_bytes_are_escaped(void **state) {
    (void)state;
    Arena arena = {0};
    assert_string_equal(printable(&arena, "a\tb\033\n\xc2\x9b é\xff"), "a    b\\x1b\\x0a\\xc2\\x9b é\\xff");
    assert_string_equal(printable_lines(&arena, "a\r\nb\rc"), "a\nb\\x0dc");
    assert_int_equal(printable_width("é字x", strlen("é字")), 3);
    arena_release(&arena);
}

static void any_bytes_become_valid_text(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        Arena arena = {0};
        char bytes[9] = "";
        for (size_t i = 0; i < sizeof bytes - 1; i++) bytes[i] = (char)(rand_r(&seed) | (rand_r(&seed) % 4 ? 0x80 : 0));
        const char *shown = printable(&arena, bytes);
        for (const char *c = shown; *c; c++) assert_true((unsigned char)*c >= ' ' && *c != 0x7F);
        assert_string_equal(printable(&arena, shown), shown);
        json_t *checked = json_pack("[ss]", shown, valid_utf8(&arena, bytes));
        assert_non_null(checked);
        json_decref(checked);
        arena_release(&arena);
    }
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_bad_bytes_are_escaped),
        cmocka_unit_test(any_bytes_become_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

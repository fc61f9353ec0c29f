#include "base/containers.h"
#include "ptx/ptx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define HEADER ".version 8.0 .target sm_90a .address_size 64\n"
#define KERNEL(body) HEADER ".entry k() { .reg .b32 %r<9>; .reg .pred p; " body " }"

static PtxModule *module;
static Error error;

static bool parses(const char *text) {
    ptx_free(module);
    module = ptx_parse("in.ptx", text, strlen(text), &error);
    return module;
}

// The instructions of the last function.
static const PtxInstruction *code_of(const char *text) {
    if (!parses(text)) fail_msg("%s", error.message);
    return module && module->function_count ? module->functions[module->function_count - 1]->instructions : NULL;
}

static void assert_refused(const char *text, const char *message) {
    assert_false(parses(text));
    if (!strstr(error.message, message)) fail_msg("expected \"%s\" in \"%s\"", message, error.message);
}

static void instructions_are_split_into_parts(void **state) {
    (void)state;
    const PtxInstruction *code =
        code_of(KERNEL("@!p ld.shared::cta .v2.b32 {%r1, _}, [%r2+-8];\n"
                       "shfl.sync.up.b32 %r3|p, %tid.x, 1, 0, -1; vadd.u32.u32.u32 %r1, -%r2.b1, 0f3F800000;"));
    assert_int_equal(module->target, 90);
    assert_int_equal(module->target_suffix, 'a');
    assert_string_equal(code[0].text, "ld.shared::cta.v2.b32");
    assert_string_equal(code[0].modifiers[0], "shared::cta");
    assert_int_equal(code[0].modifier_count, 3);
    assert_true(code[0].guard->negated);
    assert_int_equal(code[0].operands[0].items[1].kind, PTX_SINK);
    assert_int_equal(code[0].operands[1].bits, -8);
    assert_int_equal(code[1].operands[0].kind, PTX_PAIR);
    assert_string_equal(code[1].operands[1].name, "%tid.x");
    assert_int_equal(code[1].place.line, 3);
    assert_string_equal(code[1].place.file, "in.ptx");
    assert_true(code[2].operands[1].negated);
    assert_string_equal(code[2].operands[1].name, "b1");
    assert_int_equal(code[2].operands[2].kind, PTX_FLOAT32);
    assert_int_equal(module->functions[0]->register_count, 4);
}

static void constants_follow_the_manual(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t bits;
    } CASES[] = {
        {"1 + 2 * 3 - 4", 3},
        {"(WARP_SZ - 1) << 8 | 0x1f", 0x1f1f},
        {"010 + 0b11 + 7U", 18},
        {"-7 / 2", -3},
        {"-8 >> 1", -4},
        {"(.u64)-8 >> 60", 15},
        {"-1 < 1", 1},
        {"-1 < 1U", 0},
        {"7 % 4 == 3 && !0 ? ~0 : 2", -1},
        {"(.s64)0x8000000000000000 / -1", 1ULL << 63},
        {"1.5", 0x3FF8000000000000},
        {"-.5e+1 * 2", 0xC024000000000000},
        {"0d4004000000000000", 0x4004000000000000},
        {"-0F3f800000", 0xBF800000},
        {"0x1e+1", 31},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[200];
        snprintf(text, sizeof text, "%s%s; }", HEADER ".entry k() { op ", CASES[i].text);
        if (code_of(text)->operands[0].bits != CASES[i].bits) fail_msg("%s", CASES[i].text);
    }
}

static void inner_scopes_shadow_registers_and_labels(void **state) {
    (void)state;
    const PtxInstruction *code =
        code_of(KERNEL("L: a %r1, %r5; { .reg .f64 %r<2>; b %r1, %r5, L, out; L: } { L: c %r1, L; } out: d L;"
                       "T: .branchtargets L, end; brx.idx %r1, T; .reg .v2 .f32 v; e v, v.y; end:"));
    assert_int_not_equal(code[1].operands[0].index, code[0].operands[0].index);
    assert_int_equal(module->functions[0]->register_types[code[1].operands[0].index], PTX_F64);
    assert_int_equal(code[1].operands[1].index, code[0].operands[1].index);
    assert_int_equal(code[2].operands[0].index, code[0].operands[0].index);
    assert_int_equal(code[1].operands[2].index, 2);
    assert_int_equal(code[1].operands[3].index, 3);
    assert_int_equal(code[2].operands[1].index, 2);
    assert_int_equal(code[3].operands[0].index, 0);
    assert_int_equal(code[4].operands[1].items[1].index, 6);
    assert_int_equal(code[5].operands[0].items[1].index, code[5].operands[1].index);
}

static void initial_values_are_laid_out(void **state) {
    (void)state;
    code_of(HEADER
            ".func f(); .extern .global .s16 a[][3]; .visible .global .s16 a[][3] = {{1, -1}, {2}};"
            ".const .align 16 .v2 .f32 b = {1, 0.5}; .global .attribute(.managed) .u64 c[4] = {generic(a) + 4, f};"
            ".weak .global .u8 d[] = {7, 0xFF00(generic(b)), 0xFF00(0x1234)}; .extern .shared .b8 e[];");
    const PtxVariable *const *v = module->variables;
    assert_int_equal(module->variable_count, 5);
    assert_true(v[0]->is_visible && !v[0]->is_extern);
    assert_int_equal(v[0]->bytes, 12);
    assert_int_equal(v[0]->initial_bytes, 8);
    assert_memory_equal(v[0]->initial, ((int16_t[]){1, -1, 0, 2}), 8);
    assert_memory_equal(v[1]->initial, ((float[]){1, 0.5F}), 8);
    assert_int_equal(v[1]->alignment, 16);
    assert_true(v[2]->is_managed && v[2]->relocations[0].variable == v[0] && v[2]->relocations[0].addend == 4);
    assert_true(v[2]->relocations[1].function == module->functions[0] && v[2]->relocations[1].offset == 8);
    assert_memory_equal(v[3]->initial, "\7\0\x12", 3);
    assert_true(v[3]->relocations[0].shift == 8 && v[3]->relocations[0].bytes == 1);
    assert_true(v[4]->is_extern && v[4]->is_array && !v[4]->bytes);
}

static void functions_are_declared_called_and_aliased(void **state) {
    (void)state;
    const PtxInstruction *code = code_of(
        HEADER
        ".func (.param .b32 r) f(.param .b32 x); .visible .func (.param .b32 r) g(.param .b32 x); .alias g, f;"
        ".func (.param .b32 r) f(.param .align 8 .b8 y[16]) .noreturn { ld %clock, [y+4]; }"
        ".entry k(.param .u64 .ptr.global.align 16 a) .maxntid 128, 2 .minnctapersm 2 .reqntid 64 .pragma \"x\";"
        "{ .reg .b64 t; { .param .b32 i; .param .b32 o; P: .callprototype (.param .b32 _) _ (.param .b32 _);"
        "call (o), f, (i); call (o), t, (i), P; call.uni g, (); } } .section .debug_str { L: .b8 1, 2 .b64 L+4 }");
    const PtxFunction *f = module->functions[0], *g = module->functions[1], *k = module->functions[2];
    assert_int_equal(f->parameters[0]->bytes, 16);
    assert_ptr_equal(f->instructions->operands[1].items->variable, f->parameters[0]);
    assert_int_equal(f->instructions->operands[1].bits, 4);
    assert_true(g->is_defined && g->is_visible && g->instructions == f->instructions);
    assert_int_equal(k->parameters[0]->alignment, 8);
    assert_memory_equal(k->max_threads, ((uint32_t[]){128, 2, 1}), sizeof k->max_threads);
    assert_ptr_equal(code[0].operands[1].function, f);
    assert_int_equal(code[0].operands[2].items->variable->space, PTX_PARAM);
    assert_int_equal(code[1].operands[3].kind, PTX_SPECIAL);
    assert_int_equal(code[2].operands[1].item_count, 0);
}

static void assert_place(SourcePlace place, const char *file, uint32_t line, bool in_library) {
    assert_string_equal(place.file, file);
    assert_int_equal(place.line, line);
    assert_int_equal(place.in_library, in_library);
}

static void places_are_the_innermost_user_frame(void **state) {
    (void)state;
    const PtxInstruction *code = code_of(
        "\xEF\xBB\xBF" HEADER ".entry k() { .reg .b32 r;\r\n first;\r\n .loc 1 20 1\r\n a;\r\n"
        ".loc 1 5 2, function_name $f, inlined_at 1 20 1\n .loc 2 90 3, function_name $g+4, inlined_at 1 5 2\n b;\n"
        ".loc 1 21 1\n .loc 1 5 2, function_name $f, inlined_at 1 21 1\n .loc 2 90 3, function_name $g, inlined_at 1 5 "
        "2\n c;\n"
        ".loc 1 0 0\n st;\n ld r;\n .loc 2 91 1\n e r, r;\n"
        ".loc 2 9 1 // x.h:9:1 @[ /usr/include/y.h:3 @[ lib/b.cu:4:7 @[ main.cu:30:2 ] ] ]\r\n f;\n }\n"
        ".file 1 \"/caf\\303\\251/a \\\"b\\\".cu\", 0, 0\n .file 2 \"/usr/include/x.h\"\n .file 3 \"/src\" "
        "\"lib/b.cu\"");
    const char *own = "/caf\xC3\xA9/a \"b\".cu";
    assert_place(code[0].place, own, 20, false);
    assert_place(code[2].place, own, 5, false);
    assert_place(code[4].place, own, 5, false);
    assert_int_not_equal(code[2].call_path, code[3].call_path);
    assert_int_equal(code[3].call_path, code[4].call_path);
    assert_place(code[5].place, "/usr/include/x.h", 91, true);
    assert_place(code[6].place, "/usr/include/x.h", 91, true);
    assert_place(code[7].place, "/src/lib/b.cu", 4, false);
    assert_int_equal(code[7].place.column, 7);
}

static void library_files_are_told_from_the_users(void **state) {
    (void)state;
    static const char *const LIBRARY[] = {
        "/usr/local/cuda/bin/../include/mma.h",
        "/opt/env/targets/x86_64-linux/include/cub/cub.cuh",
        "/home/a/venv/lib/python3.12/site-packages/nvidia/cu13/bin//../include/cuda_fp16.hpp",
        "/usr/include/c++/12/cmath",
        "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v12.4\\include\\mma.h",
        "/home/a/.julia/packages/CUDA/x/src/array.jl",
        "./int.jl"};
    static const char *const OWN[] = {"kernel.cuh",
                                      "/home/a/cuda/include/tiles.cuh",
                                      "/home/a/cub/scan.cuh",
                                      "/home/a/thrust/include/x.h",
                                      "/home/nvidia/include/x.h",
                                      "/home/a/usr/include/x.h",
                                      "/usr/local/cuda/samples/common/helper.h",
                                      "/usr/include/../../work/x.h",
                                      "/home/a/script.jl"};
    for (size_t i = 0; i < COUNT_OF(LIBRARY); i++)
        if (!ptx_is_library_file(LIBRARY[i])) fail_msg("%s", LIBRARY[i]);
    for (size_t i = 0; i < COUNT_OF(OWN); i++)
        if (ptx_is_library_file(OWN[i])) fail_msg("%s", OWN[i]);
    assert_true(ptx_is_library_file("data/toolkit/include/mma.h"));
}

static void bad_text_names_its_cause_and_line(void **state) {
    (void)state;
    assert_refused("", "in.ptx:1: expected '.version'");
    assert_refused(KERNEL("\n\nadd %r1, %r9;"), "in.ptx:4: '%r9' is not declared");
    assert_refused(KERNEL("{ L: } bra L;"), "'L' is not declared");
    assert_refused(KERNEL("L: L:"), "'L' is declared twice");
    assert_refused(KERNEL("add %r1 %r2;"), "expected ';', found '%r2'");
    assert_refused(KERNEL("@%r1 bra L;"), "predicate");
    assert_refused(KERNEL("add 1 / 0;"), "division by zero");
    assert_refused(KERNEL("add 99999999999999999999;"), "64 bits");
    assert_refused(KERNEL("add 0f123;"), "8 hexadecimal digits");
    assert_refused(KERNEL("/* add"), "comment is never closed");
    assert_refused(KERNEL("\x1b"), "the byte 0x1b");
    assert_refused(KERNEL(".reg .f31 x;"), "'.f31' is not a type");
    assert_refused(HEADER ".entry k() { ret;", "the text ends");
    assert_refused(HEADER ".func f(.reg .b32 x);", "declared .reg");
    assert_refused(HEADER ".global .b8 x[1] = {1, 2};", "too many initial values");
    assert_refused(".version 8.0 .target sm_75 .address_size 32", "64-bit");
}

static void assert_repeats_refused(const char *start, const char *repeated, const char *message) {
    Arena arena = {0};
    enum { REPEATS = 5000 };
    char *text = arena_allocate(&arena, strlen(start) + REPEATS * strlen(repeated) + 1), *end = stpcpy(text, start);
    for (int i = 0; i < REPEATS; i++) end = stpcpy(end, repeated);
    assert_refused(text, message);
    arena_release(&arena);
}

static void limits_refuse(void **state) {
    (void)state;
    static const char *const OPENERS[] = {"{", "(", "-", "[1,", "1?"};
    assert_repeats_refused(HEADER ".entry k()", "{", "nested more than");
    for (size_t i = 0; i < COUNT_OF(OPENERS); i++)
        assert_repeats_refused(HEADER ".entry k() { op ", OPENERS[i], "nested more than");
    assert_repeats_refused(HEADER ".entry k() { op ", "1,", "operands in one list");
    assert_refused(HEADER ".global .b64 x[1<<32][1<<32];", "larger than");
    assert_refused(HEADER ".global .b8 x[2][1<<30] = {{1}, {2}};", "initial values take more");
    assert_null(ptx_parse("in.ptx", "", (size_t)PTX_MAX_BYTES + 1, &error));
    assert_true(parses(KERNEL(".reg .b32 many<4000000000>; op many999999999;")));
}

static void mutated_text_parses_or_is_refused_with_a_place(void **state) {
    (void)state;
    static char original[1 << 14], text[sizeof original];
    FILE *file = fopen("data/syntax.ptx", "r");
    assert_non_null(file);
    size_t length = fread(original, 1, sizeof original - 1, file);
    fclose(file);
    code_of(original);

    unsigned short seed[3] = {4, 5, 6};
    int accepted = 0;
    enum { ROUNDS = 3000, LONGEST_EDIT = 12 };
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(text, original, length + 1);
        for (int edit = 0; edit <= round % 3; edit++) {
            size_t to = nrand48(seed) % (length - LONGEST_EDIT), from = nrand48(seed) % (length - LONGEST_EDIT);
            memcpy(text + to, original + from, 1 + nrand48(seed) % LONGEST_EDIT);
        }
        if (parses(text))
            accepted++;
        else
            assert_int_equal(strncmp(error.message, "in.ptx:", strlen("in.ptx:")), 0);
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_are_split_into_parts),
        cmocka_unit_test(constants_follow_the_manual),
        cmocka_unit_test(inner_scopes_shadow_registers_and_labels),
        cmocka_unit_test(initial_values_are_laid_out),
        cmocka_unit_test(functions_are_declared_called_and_aliased),
        cmocka_unit_test(places_are_the_innermost_user_frame),
        cmocka_unit_test(library_files_are_told_from_the_users),
        cmocka_unit_test(bad_text_names_its_cause_and_line),
        cmocka_unit_test(limits_refuse),
        cmocka_unit_test(mutated_text_parses_or_is_refused_with_a_place),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptx_free(module);
    return failures;
}

// libFuzzer target for the PTX parser, and for what reads a module before ptxas has vetted it.
// From the project's root:
//     clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize=shift-base -D_GNU_SOURCE -Isrc \
//         tests/fuzz/ptx.c src/ptx/*.c src/machine/{accesses,loops}.c src/base/{arena,containers,error}.c \
//         -o build/fuzz-ptx
//     mkdir -p build/corpus && build/fuzz-ptx -seed_inputs=tests/data/syntax.ptx -max_total_time=600 build/corpus
#include "base/containers.h"
#include "machine/accesses.h"
#include "machine/loops.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    PtxModule *module = ptx_parse("in.ptx", (const char *)data, size, &error);
    assert(module || !strncmp(error.message, "in.ptx:", strlen("in.ptx:")));
    for (uint32_t f = 0; module && f < module->function_count; f++) {
        const PtxFunction *function = module->functions[f];
        accesses_may_change(function);
        CountedLoop *loops = loops_find(function);
        Arena arena = {0};
        if (loops) loops_unroll(&arena, function, loops, arrlenu(loops), &(LoopOrigin *){0});
        arena_release(&arena);
        arrfree(loops);
        for (uint32_t i = 0; i < function->instruction_count; i++) assert(function->instructions[i].place.file);
    }
    ptx_free(module);
    return 0;
}

// What both sides launch, and how they fill the inputs and tell the time.
#pragma once
#include <stdint.h>
#include <time.h>

enum { ELEMENTS = 1 << 22, RUNS = 5 };

// kernel, element, blocks in x and y, threads in x and y, launches
#define CASES(X)                                                                                                       \
    X(strided_add, int, 64, 64, 32, 32, 1)                                                                             \
    X(coalesced_add, int, 64, 64, 32, 32, 1)                                                                           \
    X(tiled_matmul, float, 8, 16, 32, 32, 1)                                                                           \
    X(gather, int, 16384, 1, 256, 1, 1)                                                                                \
    X(cached_gather, int, 16384, 1, 256, 1, 1)                                                                         \
    X(divergent_loop, int, 1024, 1, 256, 1, 1)                                                                         \
    X(ragged_rows, int, 2000, 1, 256, 1, 1)                                                                            \
    X(global_atomics, int, 16384, 1, 256, 1, 1)                                                                        \
    X(shared_atomics, int, 1024, 1, 256, 1, 1)                                                                         \
    X(doubles, double, 256, 1, 256, 1, 1)                                                                              \
    X(tree_sum, int, 16384, 1, 256, 1, 1)                                                                              \
    X(tiny_launches, int, 1, 1, 64, 1, 100000)

static inline int next_input(uint64_t *state) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((*state >> 33) % ELEMENTS);
}

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

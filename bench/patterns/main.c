/* `warpwise bench`: times each pattern's forms on a real GPU beside a copy of as many bytes, and checks the results. */
#include "patterns.h"

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_WRONG = 1, EXIT_CANNOT_RUN = 2, REPEATS = 64, COPY = FORMS, CONTENDERS };

static const char *const form_names[FORMS] = {"slow", "coalesced", "library"};

typedef struct {
    void *filler; /* written before each timed run, to push the operands out of the L2 cache */
    size_t filler_bytes;
    unsigned *errors;
    cudaEvent_t start[REPEATS], stop[REPEATS];
} bench;

static void stop(const char *reason) {
    fflush(stdout);
    fprintf(stderr, "error: %s\n", reason);
    exit(EXIT_CANNOT_RUN);
}

static void require(cudaError_t error) {
    if (error) stop(cudaGetErrorString(error));
}

static size_t moved_bytes(const pattern *pattern) { return pattern->out_bytes + pattern->a_bytes + pattern->b_bytes; }

static void run(const pattern *pattern, int contender, operands arrays) {
    const size_t half = moved_bytes(pattern) / 2;
    if (contender == COPY)
        require(cudaMemcpyAsync(arrays.out, arrays.a, half, cudaMemcpyDeviceToDevice, NULL));
    else if (pattern->run[contender](arrays))
        stop(ww_last_error());
    require(cudaGetLastError());
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double time_in_microseconds(const bench *bench, const pattern *pattern, int contender, operands arrays) {
    for (int i = 0; i < REPEATS; i++) {
        /* Short times have two modes, which follow the number of launches before them, so that number varies. */
        for (int fill = 0; fill <= i % 3; fill++) require(cudaMemsetAsync(bench->filler, 0, bench->filler_bytes, NULL));
        require(cudaEventRecord(bench->start[i], NULL));
        run(pattern, contender, arrays);
        require(cudaEventRecord(bench->stop[i], NULL));
    }
    require(cudaDeviceSynchronize());
    float milliseconds[REPEATS];
    for (int i = 0; i < REPEATS; i++) require(cudaEventElapsedTime(&milliseconds[i], bench->start[i], bench->stop[i]));
    qsort(milliseconds, REPEATS, sizeof *milliseconds, compare_floats);
    double middle_half = 0;
    for (int i = REPEATS / 4; i < REPEATS * 3 / 4; i++) middle_half += milliseconds[i];
    return 1e3 * middle_half * 2 / REPEATS;
}

static bool gives_right_result(const bench *bench, const pattern *pattern, int form, operands arrays) {
    unsigned errors;
    require(cudaMemset(arrays.out, 0xff, pattern->out_bytes)); /* -1 or NaN, which no result is */
    require(cudaMemset(bench->errors, 0, sizeof errors));
    run(pattern, form, arrays);
    pattern->count_errors(arrays, bench->errors);
    require(cudaGetLastError());
    require(cudaMemcpy(&errors, bench->errors, sizeof errors, cudaMemcpyDeviceToHost));
    if (errors)
        fprintf(stderr, "error: %s: the %s form got %u elements wrong\n", pattern->name, form_names[form], errors);
    return errors == 0;
}

static bool measure(const bench *bench, const pattern *pattern, operands arrays) {
    bool right = true;
    double microseconds[CONTENDERS] = {0};
    pattern->fill(arrays);
    for (int contender = 0; contender < CONTENDERS; contender++) {
        if (contender != COPY && !pattern->run[contender]) continue;
        if (contender != COPY) right &= gives_right_result(bench, pattern, contender, arrays);
        microseconds[contender] = time_in_microseconds(bench, pattern, contender, arrays);
    }
    printf("%-31s", pattern->name);
    for (int contender = 0; contender < CONTENDERS; contender++) {
        if (microseconds[contender] > 0)
            printf(" %11.1f", microseconds[contender]);
        else
            printf(" %11s", "-");
    }
    if (pattern->run[LIBRARY]) printf(" %13.0f%%", 100 * microseconds[COPY] / microseconds[LIBRARY]);
    printf("\n    slow: %s\n", pattern->slow_because);
    return right;
}

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static bool allocate_and_measure(const bench *bench, const pattern *pattern) {
    operands arrays = {.rows = pattern->rows, .columns = pattern->columns, .depth = pattern->depth};
    const size_t copied = moved_bytes(pattern) / 2;
    cudaError_t error = cudaMalloc(&arrays.out, larger(pattern->out_bytes, copied));
    if (!error) error = cudaMalloc(&arrays.a, larger(pattern->a_bytes, copied));
    if (!error && pattern->b_bytes) error = cudaMalloc(&arrays.b, pattern->b_bytes);
    if (error) printf("%-31s skipped: %s\n", pattern->name, cudaGetErrorString(cudaGetLastError()));
    const bool right = error || measure(bench, pattern, arrays);
    require(cudaFree(arrays.out));
    require(cudaFree(arrays.a));
    require(cudaFree(arrays.b));
    return right;
}

int main(void) {
    struct cudaDeviceProp gpu;
    const cudaError_t error = cudaGetDeviceProperties(&gpu, 0);
    if (error) {
        fprintf(stderr,
                "error: `warpwise bench` needs an NVIDIA GPU, and found no GPU that it can use\n"
                "  note: CUDA says: %s\n  help: `warpwise check` needs none\n",
                cudaGetErrorString(error));
        return EXIT_CANNOT_RUN;
    }
    bench bench = {.filler_bytes = larger((size_t)gpu.l2CacheSize * 4, 64 << 20)};
    require(cudaMalloc(&bench.filler, bench.filler_bytes));
    require(cudaMalloc((void **)&bench.errors, sizeof *bench.errors));
    for (int i = 0; i < REPEATS; i++) {
        require(cudaEventCreate(&bench.start[i]));
        require(cudaEventCreate(&bench.stop[i]));
    }
    printf("%s: microseconds, the mean of the middle half of %d runs from a cold L2 cache\n\n", gpu.name, REPEATS);
    printf("%-31s %11s %11s %11s %11s %14s\n", "", form_names[SLOW], form_names[COALESCED], form_names[LIBRARY],
           "device copy", "copy / library");
    bool right = true;
    for (int i = 0; i < pattern_count; i++) right &= allocate_and_measure(&bench, &patterns[i]);
    printf("\nThe device copy reads and writes as many bytes as the pattern must. %s\n",
           right ? "All results were right." : "Some results were WRONG.");
    return right ? EXIT_SUCCESS : EXIT_WRONG;
}

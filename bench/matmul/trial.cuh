// One product's inputs on the GPU, with cuBLAS's answers in float32 and float64.
#pragma once

#include <cublas_v2.h>
#include <warpwise.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

template <class Status> static void require(Status status) {
    if (!status) return;
    fprintf(stderr, "status %d: %s %s\n", static_cast<int>(status), ww_last_error(),
            cudaGetErrorString(cudaGetLastError()));
    exit(1);
}

enum Inputs { NORMAL, POSITIVE, WIDE, SCALED_LINES, WHOLE_RANGE, CANCELLING_HALVES, CANCELLING_PAIRS, INPUT_KINDS };
static const char *const input_names[] = {
    "normal", "positive", "wide", "scaled-lines", "whole-range", "cancelling-halves", "cancelling-pairs"};

static __device__ float uniform(uint64_t key) {
    for (int round = 0; round < 3; round++) key = (key ^ key >> 31) * 0x9e3779b97f4a7c15 + 1;
    return ((key >> 32) + 0.5) * 0x1p-32;
}

static __device__ float normal(uint64_t key) { return sqrtf(-2 * logf(uniform(key))) * cospif(2 * uniform(~key)); }

static __device__ float draw(Inputs inputs, uint64_t side, uint64_t line, int term, int terms) {
    const uint64_t line_key = side << 60 | line << 30, key = line_key | term, other = uint64_t{1} << 62;
    switch (inputs) {
    case NORMAL: return normal(key);
    case POSITIVE: return uniform(key);
    case WIDE: return normal(key) * exp2f(20 * uniform(key | other) - 10);
    case SCALED_LINES: return normal(key) * exp2f(80 * uniform(line_key | other) - 40);
    case WHOLE_RANGE: return normal(key) * exp2f((side ? -1 : 1) * (200 * uniform(term) - 100));
    default: break;
    }
    // Each term has a twin that cancels all but a thousandth of it.
    const int twin = inputs == CANCELLING_PAIRS ? term & ~1 : term % ((terms + 1) / 2);
    const float value = normal(line_key | twin);
    return side || twin == term ? value : normal(key | other) * 1e-3f - value;
}

static __global__ void fill(float *narrow, double *wide, Inputs inputs, int side, int lines, int terms,
                            bool along_terms) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i >= static_cast<size_t>(lines) * terms) return;
    wide[i] = narrow[i] =
        draw(inputs, side, along_terms ? i / terms : i % lines, along_terms ? i % terms : i / lines, terms);
}

static __global__ void add_squares(double sums[2], const float *result, const double *truth, size_t count) {
    double errors = 0, values = 0;
    for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        errors += (result[i] - truth[i]) * (result[i] - truth[i]);
        values += truth[i] * truth[i];
    }
    atomicAdd(&sums[0], errors);
    atomicAdd(&sums[1], values);
}

struct Trial {
    cublasHandle_t blas;
    int m, n, k;
    bool a_transposed, b_transposed;
    float *a, *b, *out;
    double *wide_a, *wide_b, *truth, *sums;

    // Room for matrices of this many elements.
    explicit Trial(size_t room) {
        require(cublasCreate(&blas)); // its default mode does not use TF32
        for (float **array : {&a, &b, &out}) require(cudaMalloc(array, room * sizeof(float)));
        for (double **array : {&wide_a, &wide_b, &truth}) require(cudaMalloc(array, room * sizeof(double)));
        require(cudaMalloc(&sums, 2 * sizeof(double)));
    }

    // Bits 0 and 1 of `order` transpose a and b.
    void prepare(int rows, int columns, int terms, int order, Inputs inputs) {
        m = rows, n = columns, k = terms, a_transposed = order & 1, b_transposed = order & 2;
        fill<<<static_cast<size_t>(m) * k / 256 + 1, 256>>>(a, wide_a, inputs, 0, m, k, !a_transposed);
        fill<<<static_cast<size_t>(n) * k / 256 + 1, 256>>>(b, wide_b, inputs, 1, n, k, b_transposed);
        run_cublas(cublasDgemm, truth, wide_a, wide_b);
    }

    template <class Gemm, class T> void run_cublas(Gemm gemm, T *result, const T *left, const T *right) const {
        const T one = 1, zero = 0;
        require(gemm(blas, b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, n, m, k,
                     &one, right, b_transposed ? k : n, left, a_transposed ? m : k, &zero, result, n));
    }

    static ww_array view(float *data, int rows, int columns, bool transposed) {
        return {data, WW_FLOAT32, 2, {rows, columns}, {transposed ? 1 : columns, transposed ? rows : 1}};
    }

    void run_peer() const { run_cublas(cublasSgemm, out, a, b); }

    void run_ours() const {
        const ww_array arrays[] = {view(out, m, n, false), view(a, m, k, a_transposed), view(b, k, n, b_transposed)};
        require(ww_matmul(&arrays[0], &arrays[1], &arrays[2], nullptr));
    }

    // The norm of the difference from float64, over the norm of the product.
    template <class Run> double error(Run run) const {
        double host[2];
        require(cudaMemset(out, 0xff, sizeof(float) * m * n));
        require(cudaMemset(sums, 0, sizeof host));
        run();
        add_squares<<<128, 256>>>(sums, out, truth, static_cast<size_t>(m) * n);
        require(cudaMemcpy(host, sums, sizeof host, cudaMemcpyDeviceToHost));
        return sqrt(host[0] / host[1]);
    }
};

template <class Run> static double time_calls(Run run, int calls) {
    static cudaEvent_t start, end;
    if (!start) require(cudaEventCreate(&start)), require(cudaEventCreate(&end));
    require(cudaEventRecord(start));
    for (int call = 0; call < calls; call++) run();
    require(cudaEventRecord(end));
    require(cudaEventSynchronize(end));
    float milliseconds;
    require(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds * 1e3 / calls;
}

// Microseconds a call: the median of three rounds of calls queued back to back.
template <class Run> static double microseconds(Run run, double round_microseconds = 2000) {
    time_calls(run, 1);
    const int calls = std::clamp(static_cast<int>(round_microseconds / time_calls(run, 1)), 2, 100);
    double times[3];
    for (double &time : times) time = time_calls(run, calls);
    std::sort(times, times + 3);
    return times[1];
}

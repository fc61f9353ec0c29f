// The time that a call keeps the calling thread, beside a bare launch of a kernel with the same arrays.
#include <warpwise.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

__global__ void bare_add(float *out, const float *a, const float *b) {
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

struct Call {
    const char *name;
    std::function<ww_status()> run;
    std::vector<double> microseconds = {};
};

static void require(bool condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "host-time: %s\n", problem);
    exit(2);
}

// A batch is short enough for the launch queue, so the GPU never holds the thread up.
static void time_batch(Call &call) {
    constexpr int calls = 100;
    require(cudaDeviceSynchronize() == cudaSuccess, "a kernel failed");
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; i++) require(call.run() == WW_OK, ww_last_error());
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    call.microseconds.push_back(time.count() / calls);
}

int main() {
    const int64_t shape[] = {128, 128};
    float *memory[3];
    ww_array arrays[3];
    for (int k = 0; k < 3; k++) {
        const size_t bytes = sizeof(float) * shape[0] * shape[1];
        require(cudaMalloc(&memory[k], bytes) == cudaSuccess, "this benchmark needs a GPU");
        cudaMemset(memory[k], 0, bytes);
        arrays[k] = ww_contiguous(memory[k], WW_FLOAT32, 2, shape);
    }
    const ww_array &out = arrays[0], &a = arrays[1], &b = arrays[2], transposed = ww_swap_axes(b, 0, 1);
    std::vector<Call> calls = {
        {"bare launch",
         [&] {
             bare_add<<<1, 256>>>(memory[0], memory[1], memory[2]);
             return WW_OK;
         }},
        {"ww_add", [&] { return ww_add(&out, &a, &b, nullptr); }},
        {"ww_copy", [&] { return ww_copy(&out, &a, nullptr); }},
        {"ww_add, transposed", [&] { return ww_add(&out, &a, &transposed, nullptr); }},
        {"ww_copy, transposed", [&] { return ww_copy(&out, &transposed, nullptr); }},
    };
    constexpr int batches = 201;
    for (int batch = 0; batch < batches; batch++)
        for (Call &call : calls) time_batch(call);
    for (Call &call : calls) {
        std::sort(call.microseconds.begin(), call.microseconds.end());
        const double median = call.microseconds[batches / 2];
        printf("%-20s %6.2f us %6.2fx\n", call.name, median, median / calls[0].microseconds[batches / 2]);
    }
}

// Each section of the program prints what the runtime answers. recorded/ holds what an H100 printed.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

inline void show(const char *call, cudaError_t status) {
    cudaError_t last = cudaGetLastError();
    printf("%s: %s", call, cudaGetErrorName(status));
    if (last != status) printf(", last %s", cudaGetErrorName(last));
    printf("\n");
}

inline void require(const char *call, cudaError_t status) {
    if (status != cudaSuccess) show(call, status);
}

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define MUST(...) require(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaPeekAtLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

template <class T> T *device_zeros(size_t count) {
    T *data = nullptr;
    MUST(cudaMalloc(&data, count * sizeof(T)));
    MUST(cudaMemset(data, 0, count * sizeof(T)));
    return data;
}

template <class T> void print_device(const char *name, const T *data, size_t count) {
    std::vector<T> copy(count);
    MUST(cudaMemcpy(copy.data(), data, count * sizeof(T), cudaMemcpyDefault));
    printf("%s:", name);
    for (T value : copy) printf(" %g", double(value));
    printf("\n");
}

static __global__ void scale_add(int *data, int factor, int addend) {
    data[threadIdx.x] = data[threadIdx.x] * factor + addend;
}

// Seeded inputs for the programs in this folder.
#pragma once
#include <cstdio>
#include <cuda_runtime.h>
#include <vector>

// `count` values of T on the device, filled as an array of Part with whole numbers below `limit`.
template <class T, class Part = T> T *seeded(size_t count, unsigned limit = 100) {
    std::vector<Part> parts(count * sizeof(T) / sizeof(Part));
    unsigned state = count + limit;
    for (Part &part : parts) {
        state = state * 1664525 + 1013904223;
        part = Part((state >> 8) % limit);
    }
    T *array;
    cudaMalloc(&array, count * sizeof(T));
    cudaMemcpy(array, parts.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return array;
}

inline int finish() { return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess; }

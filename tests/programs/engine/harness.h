// Lets a test program name its kernels' results and say whether each is right.
#pragma once
#include <cstdio>
#include <vector>

template <class T> T *device_array(const std::vector<T> &values) {
    T *array;
    cudaMalloc(&array, values.size() * sizeof(T));
    cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return array;
}

template <class T = int> T *zeros(size_t count) { return device_array(std::vector<T>(count)); }

template <class T = int> T *uninitialized(size_t count) {
    T *array;
    cudaMalloc(&array, count * sizeof(T));
    return array;
}

inline int *counting(size_t count) {
    std::vector<int> values(count);
    for (size_t i = 0; i < count; i++) values[i] = i;
    return device_array(values);
}

// Prints "NAME ok", or the first element that differs from wanted(i).
template <class T, class Wanted> void expect(const char *name, const T *array, int count, Wanted wanted) {
    std::vector<T> values(count);
    cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++) {
        if (values[i] == T(wanted(i))) continue;
        printf("%s: element %d is %g, not %g\n", name, i, double(values[i]), double(wanted(i)));
        return;
    }
    printf("%s ok\n", name);
}

#define GLOBAL_INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

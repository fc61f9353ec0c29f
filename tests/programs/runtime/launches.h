#pragma once
#include "show.h"

#include <cassert>
#include <thread>

__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void asserts(int value) { assert(value > 0); }
__global__ void traps() { __trap(); }

__global__ void staged(int *data) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (data) data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void register_hungry(float *data, int rounds) {
    float values[96];
#pragma unroll
    for (int i = 0; i < 96; i++) values[i] = data[i];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 96; i++) values[i] *= values[(i + 1) % 96];
#pragma unroll
    for (int i = 0; i < 96; i++) data[i] = values[i];
}

inline void launch_limits() {
    LAUNCH(nothing<<<1, 1025>>>());
    LAUNCH(nothing<<<0, 1>>>());
    LAUNCH(nothing<<<1, 0>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(nothing<<<1, dim3(32, 33)>>>());
    LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH(nothing<<<1u << 31, 1>>>());
    LAUNCH(nothing<<<1, 1, 49152>>>());
    LAUNCH(nothing<<<1, 1, 49153>>>());
    LAUNCH(bounded<<<1, 128>>>());
    LAUNCH(bounded<<<1, 129>>>());
    LAUNCH(staged<<<1, 32, 46000>>>(nullptr));
    LAUNCH(register_hungry<<<1, 1024>>>(nullptr, 1));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 223 << 10));
    LAUNCH(staged<<<1, 32, 223 << 10>>>(nullptr));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
    LAUNCH(staged<<<1, 32, 200>>>(nullptr));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
    LAUNCH(staged<<<1, 32, 200>>>(nullptr));
    SHOW(cudaLaunchKernel((void *)nothing, 1, 1025, nullptr));
    SHOW(cudaLaunchKernel((void *)launch_limits, 1, 1, nullptr));
    SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr));
    SHOW(cudaLaunchKernel((void *)staged, 1, 1, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 264, 1024, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 265, 1024, nullptr));
    nothing<<<0, 1>>>();
    nothing<<<1, 1>>>();
    SHOW(cudaDeviceSynchronize());
}

inline void functions() {
    cudaFuncAttributes attributes;
    SHOW(cudaFuncGetAttributes(&attributes, staged));
    VALUE(attributes.sharedSizeBytes), VALUE(attributes.maxDynamicSharedSizeBytes), VALUE(attributes.ptxVersion);
    VALUE(attributes.binaryVersion), VALUE(attributes.preferredShmemCarveout), VALUE(attributes.localSizeBytes);
    SHOW(cudaFuncGetAttributes(&attributes, bounded));
    VALUE(attributes.maxThreadsPerBlock);
    SHOW(cudaFuncGetAttributes(&attributes, (void *)functions));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW(cudaFuncSetCacheConfig(staged, cudaFuncCachePreferShared));
    int blocks = 0, threads = 0;
    for (int block : {0, 32, 100, 1024, 1025})
        for (int shared : {0, 20000, 60000}) {
            MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, block, shared));
            printf("%d threads, %d bytes: %d blocks\n", block, shared, blocks);
        }
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 256, 0));
    VALUE(blocks);
    MUST(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, staged));
    VALUE(blocks), VALUE(threads);
    size_t offset = 0, bytes = 0;
    MUST(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, staged, 8, 128));
    VALUE(bytes);
    MUST(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, staged, 1, 128));
    VALUE(bytes);
    MUST(cudaFuncGetParamInfo((void *)scale_add, 2, &offset, &bytes));
    VALUE(offset), VALUE(bytes);

    int *data = device_zeros<int>(4);
    cudaLaunchConfig_t config = {1, 4};
    SHOW(cudaLaunchKernelEx(&config, scale_add, data, 1, 5));
    print_device("data", data, 4);
}

inline void host_threads() {
    int *data[4];
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([&data, i] {
            data[i] = device_zeros<int>(2);
            for (int round = 0; round < 200; round++) scale_add<<<1, 2, 0, cudaStreamPerThread>>>(data[i], 1, i);
            MUST(cudaStreamSynchronize(cudaStreamPerThread));
            cudaSetDevice(99);
        });
    for (std::thread &thread : threads) thread.join();
    for (int *sums : data) print_device("sums", sums, 2);
    SHOW(cudaGetLastError());
}

inline void after_a_fatal_error(int *data) {
    int count;
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaPeekAtLastError());
    SHOW(cudaMemcpy(&count, data, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMalloc(&data, 4));
    SHOW(cudaGetDeviceCount(&count));
    SHOW(cudaGetDevice(&count));
    SHOW(cudaDeviceGetAttribute(&count, cudaDevAttrWarpSize, 0));
    LAUNCH(nothing<<<1, 1>>>());
    SHOW(cudaDeviceReset());
}

inline void failed_assert() {
    int *data = device_zeros<int>(1);
    LAUNCH(asserts<<<1, 1>>>(0));
    after_a_fatal_error(data);
}

inline void trap() {
    int *data = device_zeros<int>(1);
    LAUNCH(traps<<<1, 1>>>());
    after_a_fatal_error(data);
}

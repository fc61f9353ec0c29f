// Atomics that ptxas rewrites, and local arrays that it keeps in registers.
#include "inputs.h"

__global__ void count_keys(const int *keys, int *counts) {
    __shared__ int bins[64], weighted[64], total;
    int t = threadIdx.x, key = keys[blockIdx.x * 64 + t];
    bins[t] = weighted[t] = total = 0;
    __syncthreads();
    atomicAdd(&bins[key % 40], 1);
    atomicAdd(&weighted[key % 64], 3);
    atomicAdd(&total, key);
    __syncthreads();
    atomicAdd(&counts[t], bins[t] + weighted[t] + total);
}

__global__ void compact(const int *in, int *out, int *length) {
    __shared__ int kept, largest, start;
    if (threadIdx.x == 0) kept = largest = 0;
    __syncthreads();
    int value = in[blockIdx.x * blockDim.x + threadIdx.x], place = -1;
    if (value > 30) place = atomicAdd(&kept, 1);
    atomicMax(&largest, value);
    __syncthreads();
    if (threadIdx.x == 0) start = atomicAdd(length, kept);
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = place + start + largest;
    atomicAdd(length + 1, 1);
}

__global__ void float_bins(const int *keys, float *out, int bins) {
    __shared__ float sums[128];
    for (int i = threadIdx.x; i < 128; i += 32) sums[i] = 0;
    __syncwarp();
    for (int i = threadIdx.x; i < 512; i += 32) atomicAdd(&sums[keys[i] % bins], 0.5f);
    __syncwarp();
    out[threadIdx.x] = sums[threadIdx.x];
}

__global__ void wide_bins(const int *keys, double *out) {
    __shared__ unsigned long long counts[32];
    __shared__ double sums[32];
    sums[threadIdx.x] = counts[threadIdx.x] = 0;
    __syncwarp();
    atomicAdd(&counts[keys[threadIdx.x] % 32], 1ULL << 33);
    atomicAdd(&sums[keys[threadIdx.x + 32] % 32], 0.25);
    __syncwarp();
    out[threadIdx.x] = sums[threadIdx.x] + counts[threadIdx.x];
}

__global__ void pick(const float *in, const int *which, float *out) {
    float few[4], many[64];
    for (int j = 0; j < 4; j++) few[j] = in[j * 32 + threadIdx.x];
    for (int j = 0; j < 64; j++) many[j] = few[j % 4] * j;
    out[threadIdx.x] = few[which[threadIdx.x] % 4];
    out[threadIdx.x + 32] = many[which[threadIdx.x] % 64];
}

int main() {
    int *keys = seeded<int>(1024);
    float *out = seeded<float>(1024);
    count_keys<<<8, 64>>>(keys, seeded<int>(64));
    compact<<<4, 256>>>(keys, seeded<int>(1024), seeded<int>(2, 1));
    float_bins<<<2, 32>>>(keys, out, 100);
    float_bins<<<2, 32>>>(keys, out, 7);
    wide_bins<<<2, 32>>>(keys, seeded<double>(32));
    pick<<<1, 32>>>(seeded<float>(128), keys, out);
    return finish();
}

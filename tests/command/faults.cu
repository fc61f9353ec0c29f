// One fault of each kind. Those that end the program come last, chosen by its argument.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void overrun(float *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1; // overrun
}

__global__ void underrun(float *to, const float *from) {
    to[threadIdx.x] = from[(int)threadIdx.x - 2]; // underrun
}

__global__ void swapped(int *matrix, int columns) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    matrix[y * columns + x] = 1; // swapped
}

__global__ void too_tall(int *matrix, int columns) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    matrix[y * columns + x] = 2;
}

__global__ void one_dimensional(float *rows) { rows[threadIdx.x * 1000] = 1; }

__global__ void null_store(float *nothing) {
    nothing[threadIdx.x] = 1; // null_store
}

__global__ void crooked(float *values) {
    ((float4 *)(values + 1))[threadIdx.x] = make_float4(1, 2, 3, 4); // crooked
}

__global__ void stale(float *gone) {
    gone[threadIdx.x] = 1; // stale
}

__global__ void unset(float *to) {
    __shared__ float table[4][16];
    if (threadIdx.x < 40) table[threadIdx.x / 16][threadIdx.x % 16] = threadIdx.x;
    __syncthreads();
    to[threadIdx.x] = table[threadIdx.x / 16][threadIdx.x % 16]; // unset
}

__global__ void racy(float *to) {
    __shared__ float line[64];
    line[threadIdx.x] = threadIdx.x;          // racy write
    to[threadIdx.x] = line[63 - threadIdx.x]; // racy read
}

__global__ void skipped(float *to) {
    __shared__ volatile float line[64];
    line[threadIdx.x] = 1;
    if (threadIdx.x < 32) __syncthreads(); // skipped
    to[threadIdx.x] = line[threadIdx.x];
}

__global__ void asserting() {
    assert(threadIdx.x != 5); // asserting
}

__global__ void trapping() {
    if (threadIdx.x == 5) __trap(); // trapping
}

__global__ void stuck() {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;");
    else
        asm volatile("bar.sync 2, 64;");
}

int main(int count, char **arguments) {
    const char *last = count > 1 ? arguments[1] : "";
    if (!strcmp(last, "assert")) asserting<<<1, 32>>>();
    if (!strcmp(last, "trap")) trapping<<<1, 32>>>();
    if (!strcmp(last, "deadlock")) stuck<<<1, 64>>>();
    if (*last) return 0;

    float *values, *gone, host[1001] = {};
    int *matrix;
    cudaMalloc(&values, 1000 * sizeof(float));
    cudaMalloc(&gone, 1000 * sizeof(float));
    cudaMalloc(&matrix, 64 * 128 * sizeof(int));
    cudaMemset(values, 0, 1000 * sizeof(float));
    cudaFree(gone);

    overrun<<<4, 256>>>(values);
    overrun<<<4, 256>>>(values);
    underrun<<<1, 32>>>(values + 500, values);
    swapped<<<dim3(2, 4), dim3(32, 32)>>>(matrix, 128);
    too_tall<<<dim3(4, 3), dim3(32, 32)>>>(matrix, 128);
    one_dimensional<<<4, 256>>>(values);
    null_store<<<1, 32>>>(nullptr);
    crooked<<<1, 32>>>(values);
    stale<<<1, 32>>>(gone);
    unset<<<1, 64>>>(values);
    racy<<<1, 64>>>(values);
    skipped<<<1, 64>>>(values);
    cudaGetLastError();
    overrun<<<1, 2048>>>(values); // refused
    puts(cudaGetErrorName(cudaGetLastError()));
    for (int i = 0; i < 3; i++) cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice); // long copy
    cudaFree(gone);                                                                            // second free
}

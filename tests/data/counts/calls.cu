// Generic addresses, calls, searches and divergent loops.
#include "inputs.h"
#include <cuda_fp16.h>

__device__ __noinline__ float dot4(const float *a, const float *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}
__global__ void mixed_spaces(const float *in, float *out) {
    __shared__ float s[256];
    for (int i = threadIdx.x; i < 256; i += 64) s[i] = in[i];
    __syncthreads();
    out[threadIdx.x] = dot4(s + 4 * threadIdx.x, in + threadIdx.x) + dot4(in + 4 * threadIdx.x, s);
}
__global__ void search(const int *queries, int *out, int n) {
    __shared__ int sorted[1000];
    for (int i = threadIdx.x; i < n; i += blockDim.x) sorted[i] = 3 * i;
    __syncthreads();
    int low = 0, high = n, query = queries[threadIdx.x];
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    out[threadIdx.x] = low;
}
__global__ void ragged_rows(const int *lengths, const float *values, float *out) {
    float sum = 0;
    for (int j = 0; j < lengths[threadIdx.x]; j++) sum += values[threadIdx.x * 50 + j];
    out[threadIdx.x] = sum;
}
__global__ void either_side(const int *in, int *a, int *b) {
    int i = threadIdx.x;
    if (in[i] % 2)
        a[i] = in[i + 128];
    else
        b[i] = in[i + 256] * 3;
}
__global__ void half_rows(const int *in, float *out) {
    __shared__ half rows[64][8];
    for (int j = 0; j < 8; j++) rows[threadIdx.x][j] = __int2half_rn(in[j * 64 + threadIdx.x]);
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 8; j++) sum += __half2float(rows[threadIdx.x ^ 1][j]);
    out[threadIdx.x] = sum;
}
__global__ void match_text(const char *text, const char *pattern, int *found, int length) {
    __shared__ char wanted[16];
    if (threadIdx.x < 16) wanted[threadIdx.x] = pattern[threadIdx.x];
    __syncthreads();
    int j = 0;
    while (j < length && text[threadIdx.x + j] == wanted[j]) j++;
    found[threadIdx.x] = j;
}
__global__ void insertion_sort(const int *in, int *out) {
    __shared__ int rows[32][17];
    int *row = rows[threadIdx.x];
    for (int i = 0; i < 16; i++) {
        int key = in[i * 32 + threadIdx.x], j = i;
        for (; j > 0 && row[j - 1] > key; j--) row[j] = row[j - 1];
        row[j] = key;
    }
    out[threadIdx.x] = row[8];
}
int main() {
    mixed_spaces<<<2, 64>>>(seeded<float>(512), seeded<float>(64));
    search<<<1, 256>>>(seeded<int>(256, 3000), seeded<int>(256), 1000);
    ragged_rows<<<1, 128>>>(seeded<int>(128, 50), seeded<float>(6400), seeded<float>(128));
    either_side<<<1, 128>>>(seeded<int>(384), seeded<int>(128), seeded<int>(128));
    half_rows<<<1, 64>>>(seeded<int>(512), seeded<float>(64));
    match_text<<<1, 256>>>(seeded<char>(300, 2), seeded<char>(16, 2), seeded<int>(256), 12);
    insertion_sort<<<1, 32>>>(seeded<int>(512), seeded<int>(32));
    return finish();
}

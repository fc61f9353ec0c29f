// Neighbouring shared accesses, which ptxas merges.
#include "inputs.h"

__global__ void pair_sums(const float *in, float *out) {
    __shared__ float staged[512];
    int t = threadIdx.x;
    staged[4 * t] = in[t];
    staged[4 * t + 1] = in[t + 128];
    staged[4 * t + 2] = in[t + 256];
    staged[4 * t + 3] = in[t + 384];
    __syncthreads();
    float sum = staged[2 * t];
    sum += staged[2 * t + 1];
    int u = 127 - t;
    sum *= staged[4 * u + 1];
    sum *= staged[4 * u + 3];
    out[blockIdx.x * 128 + t] = sum;
}

__global__ void broadcast_loop(const float *in, float *out, int n) {
    __shared__ float weights[256];
    weights[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    float sum = 0, x = in[threadIdx.x + 1];
    for (int j = 0; j < n; j++) sum = sum * x + weights[j];
    out[threadIdx.x] = sum;
}

__global__ void fixed_loop(const short *in, int *out) {
    __shared__ short values[1024];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) values[i] = in[i];
    __syncthreads();
    int rank = 0, mine = values[threadIdx.x];
    for (int j = 0; j < 1024; j++) rank += values[j] < mine;
    out[threadIdx.x] = rank;
}

__global__ void byte_rows(const unsigned char *in, int *out, int n) {
    __shared__ unsigned char rows[64][48];
    for (int j = 0; j < 48; j++) rows[threadIdx.x][j] = in[j * 64 + threadIdx.x];
    __syncthreads();
    int sum = 0;
    for (int j = 0; j < n; j++) sum += rows[63 - threadIdx.x][j];
    out[threadIdx.x] = sum;
}

__global__ void double_rows(const double *in, double *out) {
    extern __shared__ double table[];
    for (int j = 0; j < 6; j++) table[threadIdx.x * 6 + j] = in[j * 64 + threadIdx.x];
    __syncthreads();
    double sum = 0;
    for (int j = 0; j < 6; j++) sum += table[threadIdx.x / 2 * 6 + j];
    out[threadIdx.x] = sum;
}

int main() {
    float *in = seeded<float>(1024, 2), *out = seeded<float>(1024);
    pair_sums<<<4, 128>>>(in, out);
    broadcast_loop<<<2, 256>>>(in, out, 256);
    broadcast_loop<<<2, 256>>>(in, out, 31);
    fixed_loop<<<1, 128>>>(seeded<short>(1024), seeded<int>(128));
    byte_rows<<<2, 64>>>(seeded<unsigned char>(4096), seeded<int>(64), 47);
    double_rows<<<2, 64, 64 * 6 * sizeof(double)>>>(seeded<double>(512), seeded<double>(64));
    return finish();
}

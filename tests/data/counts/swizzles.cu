// Swizzled and ragged asynchronous copies.
#include "inputs.h"
#include <cuda_pipeline.h>

__global__ void stage_swizzled(const float4 *in, float4 *out, int per_row, int in_pitch, int shift, int bits,
                               int active) {
    __shared__ __align__(128) float4 tile[128];
    int t = threadIdx.x, place = t ^ (t >> shift & bits);
    if (t >= active) return;
    __pipeline_memcpy_async(&tile[place], &in[t / per_row * in_pitch + t % per_row], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[t] = tile[place];
}

__global__ void stage_gathered(const float4 *in, float4 *out, const int *from, int to_step, int from_step) {
    __shared__ __align__(128) float4 tile[128];
    int place = threadIdx.x * to_step % 128;
    __pipeline_memcpy_async(&tile[place], &in[from[threadIdx.x] + threadIdx.x * from_step], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = tile[place];
}

int main() {
    float4 *in = seeded<float4, float>(8192), *out = seeded<float4, float>(128);
    stage_swizzled<<<1, 128>>>(in, out, 8, 64, 3, 7, 128);
    stage_swizzled<<<1, 128>>>(in, out, 8, 64, 3, 1, 128);
    stage_swizzled<<<1, 128>>>(in, out, 8, 64, 2, 6, 128);
    stage_swizzled<<<1, 128>>>(in, out, 4, 64, 3, 3, 128);
    stage_swizzled<<<1, 128>>>(in, out, 2, 64, 3, 1, 128);
    stage_swizzled<<<1, 128>>>(in, out, 16, 64, 4, 7, 128);
    stage_swizzled<<<1, 128>>>(in, out, 1, 64, 0, 0, 128);
    stage_swizzled<<<1, 128>>>(in, out, 4, 4, 0, 0, 77);
    stage_swizzled<<<1, 128>>>(in, out, 6, 10, 0, 0, 128);
    stage_swizzled<<<1, 128>>>(in, out, 5, 7, 0, 0, 128);
    stage_swizzled<<<1, 128>>>(in, out, 8, 0, 0, 0, 128);
    int *zeros = seeded<int>(128, 1);
    for (int step : {3, 9, 17, 127}) stage_gathered<<<1, 128>>>(in, out, zeros, step, 1);
    for (int step : {0, 2, 3}) stage_gathered<<<1, 128>>>(in, out, zeros, 1, step);
    for (int range : {4, 8, 32}) stage_gathered<<<1, 128>>>(in, out, seeded<int>(128, range), 1, 0);
    return finish();
}

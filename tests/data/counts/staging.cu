// Asynchronous copies into shared memory.
#include "inputs.h"
#include <cuda_pipeline.h>

template <int BYTES> __global__ void stage(const float *in, float *out, int per_row, int in_pitch, int pitch) {
    __shared__ __align__(128) float tile[4096];
    int row = threadIdx.x / per_row, column = threadIdx.x % per_row * (BYTES / 4);
    __pipeline_memcpy_async(&tile[row * pitch + column], &in[row * in_pitch + column], BYTES);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = tile[row * pitch + column];
}

int main() {
    float *in = seeded<float>(32768), *out = seeded<float>(128);
    for (int pitch : {32, 36, 40, 48, 64}) stage<16><<<1, 128>>>(in, out, 8, 256, pitch);
    for (int pitch : {8, 12, 16}) stage<16><<<1, 128>>>(in, out, 2, 256, pitch);
    for (int pitch : {16, 20}) stage<16><<<1, 128>>>(in, out, 4, 64, pitch);
    stage<16><<<1, 128>>>(in, out, 128, 512, 512);
    stage<16><<<1, 128>>>(in + 4, out, 128, 512, 512);
    stage<16><<<1, 128>>>(in + 8, out, 128, 512, 512);
    for (int pitch : {32, 33}) stage<4><<<1, 128>>>(in, out, 32, 256, pitch);
    for (int pitch : {8, 9}) stage<4><<<1, 128>>>(in, out, 8, 256, pitch);
    for (int pitch : {32, 34}) stage<8><<<1, 128>>>(in, out, 16, 256, pitch);
    return finish();
}

// Loops whose counts differ from lane to lane, which ptxas unrolls.
#include "inputs.h"

__global__ void halo_tile(const float *in, float *out, int w, int h) {
    __shared__ float tile[12][20];
    int x0 = blockIdx.x * 16 - 2, y0 = blockIdx.y * 8 - 2;
    for (int y = threadIdx.y; y < 12; y += 8)
        for (int x = threadIdx.x; x < 20; x += 16) {
            bool inside = x0 + x >= 0 && x0 + x < w && y0 + y >= 0 && y0 + y < h;
            tile[y][x] = inside ? in[(y0 + y) * w + x0 + x] : 0;
        }
    __syncthreads();
    out[(y0 + 2 + threadIdx.y) * w + x0 + 2 + threadIdx.x] =
        tile[threadIdx.y][threadIdx.x] + tile[threadIdx.y + 4][threadIdx.x + 4];
}
__global__ void lower_triangle(const float *a, float *out) {
    float sum = 0;
    for (int j = 0; j <= threadIdx.x; j++) sum += a[j * 96 + threadIdx.x];
    out[threadIdx.x] = sum;
}
__global__ void segments(const int *lengths, const float *values, float *out) {
    int length = lengths[threadIdx.x];
    const float *row = values + threadIdx.x * 64;
    float sum = 0;
    for (int j = 0; j < length; j++) sum += row[j];
    out[threadIdx.x] = sum;
}
__global__ void fill_runs(const int *lengths, int *out) {
    int length = lengths[threadIdx.x];
    for (size_t i = threadIdx.x; i < length * 64; i += 64) out[i] = length;
}
__global__ void count_down(const int *lengths, const int *in, int *out) {
    __shared__ int s[64 * 64];
    for (int i = threadIdx.x; i < 4000; i += 64) s[i] = in[i];
    __syncthreads();
    int best = 0;
    for (int j = lengths[threadIdx.x] - 1; j >= 0; j--) best = max(best, s[j * 61 + threadIdx.x]);
    out[threadIdx.x] = best;
}
int main() {
    float *in = seeded<float>(96 * 96), *out = seeded<float>(4096);
    int *lengths = seeded<int>(64, 60);
    halo_tile<<<dim3(3, 3), dim3(16, 8)>>>(in, out, 48, 24);
    lower_triangle<<<1, 96>>>(in, out);
    segments<<<1, 64>>>(lengths, in, out);
    fill_runs<<<1, 64>>>(lengths, seeded<int>(4096));
    count_down<<<1, 64>>>(lengths, seeded<int>(4096), seeded<int>(64));
    return finish();
}

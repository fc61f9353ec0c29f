// Stencils and convolutions with halos.
#include "inputs.h"

__constant__ float taps[25];
__global__ void blur5(const float *in, float *out, int w, int h) {
    __shared__ float tile[20][20];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
        int x = min(max((int)blockIdx.x * 16 + i % 20 - 2, 0), w - 1),
            y = min(max((int)blockIdx.y * 16 + i / 20 - 2, 0), h - 1);
        tile[i / 20][i % 20] = in[y * w + x];
    }
    __syncthreads();
    float sum = 0;
    for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++) sum += taps[dy * 5 + dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
    out[(blockIdx.y * 16 + threadIdx.y) * w + blockIdx.x * 16 + threadIdx.x] = sum;
}
__global__ void fir(const float *in, const float *weights, float *out, int length) {
    __shared__ float window[4 * 64 + 32], w[32];
    for (int i = threadIdx.x; i < 288; i += 64) window[i] = in[blockIdx.x * 256 + i];
    if (threadIdx.x < 32) w[threadIdx.x] = weights[threadIdx.x];
    __syncthreads();
    float sums[4] = {};
    for (int k = 0; k < length; k++)
        for (int j = 0; j < 4; j++) sums[j] += w[k] * window[threadIdx.x * 4 + j + k];
    for (int j = 0; j < 4; j++) out[blockIdx.x * 256 + threadIdx.x * 4 + j] = sums[j];
}
__global__ void heat3d(const double *in, double *out, int n) {
    __shared__ double plane[10][34];
    int x = threadIdx.x + 1, y = blockIdx.x * 8 + threadIdx.y + 1, ty = threadIdx.y + 1;
    for (int z = 1; z < 9; z++) {
        int at = (z * n + y) * n + x;
        __syncthreads();
        plane[ty][x] = in[at];
        if (threadIdx.x == 0) {
            plane[ty][0] = in[at - 1];
            plane[ty][33] = in[at + 32];
        }
        if (threadIdx.y == 0) {
            plane[0][x] = in[at - n];
            plane[9][x] = in[at + 8 * n];
        }
        __syncthreads();
        out[at] = plane[ty][x - 1] + plane[ty][x + 1] + plane[ty - 1][x] + plane[ty + 1][x] + in[at - n * n] +
                  in[at + n * n] - 6 * plane[ty][x];
    }
}
__global__ void life(const unsigned char *in, unsigned char *out, int steps) {
    __shared__ unsigned char cells[2][16][32];
    int x = threadIdx.x, y = threadIdx.y;
    cells[0][y][x] = in[y * 32 + x];
    for (int s = 0; s < steps; s++) {
        __syncthreads();
        int alive = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) alive += cells[s & 1][(y + dy) & 15][(x + dx) & 31];
        cells[~s & 1][y][x] = alive == 3 || (alive == 4 && cells[s & 1][y][x]);
    }
    out[y * 32 + x] = cells[steps & 1][y][x];
}
__global__ void sobel(const unsigned char *in, short *out, int w) {
    int x = threadIdx.x + 1, y = blockIdx.x + 1;
    const unsigned char *p = in + y * w + x;
    int gx = p[-w + 1] + 2 * p[1] + p[w + 1] - p[-w - 1] - 2 * p[-1] - p[w - 1];
    int gy = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[-w + 1];
    out[y * w + x] = abs(gx) + abs(gy);
}
int main() {
    blur5<<<dim3(3, 2), dim3(16, 16)>>>(seeded<float>(48 * 32), seeded<float>(48 * 32), 48, 32);
    fir<<<3, 64>>>(seeded<float>(1024), seeded<float>(32), seeded<float>(1024), 27);
    heat3d<<<4, dim3(32, 8)>>>(seeded<double>(34 * 34 * 10), seeded<double>(34 * 34 * 10), 34);
    life<<<1, dim3(32, 16)>>>(seeded<unsigned char>(512, 2), seeded<unsigned char>(512), 7);
    sobel<<<10, 98>>>(seeded<unsigned char>(1200), seeded<short>(1200), 100);
    return finish();
}

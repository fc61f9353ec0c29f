// Tiled matrix products and their kin.
#include "inputs.h"

__global__ void register_tiles(const float *a, const float *b, float *c, int n) {
    __shared__ float as[8][64], bs[8][64];
    int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
    float sum[4][4] = {};
    for (int k0 = 0; k0 < n; k0 += 8) {
        for (int i = threadIdx.x; i < 512; i += 256) {
            as[i % 8][i / 8] = a[(blockIdx.y * 64 + i / 8) * n + k0 + i % 8];
            bs[i / 64][i % 64] = b[(k0 + i / 64) * n + blockIdx.x * 64 + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sum[i][j] += as[k][ty * 4 + i] * bs[k][tx * 4 + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(blockIdx.y * 64 + ty * 4 + i) * n + blockIdx.x * 64 + tx * 4 + j] = sum[i][j];
}
template <class T, int TILE, int PAD> __global__ void a_times_bt(const T *a, const T *b, T *c, int n) {
    __shared__ T as[TILE][TILE + PAD], bs[TILE][TILE + PAD];
    int x = threadIdx.x, y = threadIdx.y;
    T sum = 0;
    for (int k0 = 0; k0 < n; k0 += TILE) {
        as[y][x] = a[(blockIdx.y * TILE + y) * n + k0 + x];
        bs[y][x] = b[(blockIdx.x * TILE + y) * n + k0 + x];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += as[y][k] * bs[x][k];
        __syncthreads();
    }
    c[(blockIdx.y * TILE + y) * n + blockIdx.x * TILE + x] = sum;
}
__global__ void matrix_vector(const float *a, const float *x, float *y, int n) {
    extern __shared__ float xs[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) xs[i] = x[i];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + threadIdx.x] * xs[k];
    y[threadIdx.x] = sum;
}
__global__ void nearest_centre(const float *points, const float *centres, int *label, int k, int dims) {
    extern __shared__ float cs[];
    for (int i = threadIdx.x; i < k * dims; i += blockDim.x) cs[i] = centres[i];
    __syncthreads();
    float best = 1e30f;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float step = points[threadIdx.x * dims + d] - cs[c * dims + d];
            distance += step * step;
        }
        if (distance < best) best = distance, label[threadIdx.x] = c;
    }
}
__global__ void shortest_paths(int *d) {
    __shared__ int s[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    s[y][x] = d[y * 16 + x];
    for (int k = 0; k < 16; k++) {
        __syncthreads();
        int through = s[y][k] + s[k][x];
        __syncthreads();
        if (through < s[y][x]) s[y][x] = through;
    }
    d[y * 16 + x] = s[y][x];
}
int main() {
    float *a = seeded<float>(128 * 128, 4), *c = seeded<float>(128 * 128);
    register_tiles<<<dim3(2, 2), 256>>>(a, a, c, 128);
    a_times_bt<float, 16, 2><<<dim3(2, 2), dim3(16, 16)>>>(a, a, c, 32);
    double *d = seeded<double>(1024, 4);
    a_times_bt<double, 8, 0><<<dim3(4, 4), dim3(8, 8)>>>(d, d, seeded<double>(1024), 32);
    short *s = seeded<short>(4096, 4);
    a_times_bt<short, 32, 0><<<dim3(2, 2), dim3(32, 32)>>>(s, s, seeded<short>(4096), 64);
    matrix_vector<<<1, 110, 440>>>(a, a, c, 110);
    nearest_centre<<<1, 128, 2048>>>(a, c, seeded<int>(128), 9, 14);
    shortest_paths<<<1, dim3(16, 16)>>>(seeded<int>(256));
    return finish();
}

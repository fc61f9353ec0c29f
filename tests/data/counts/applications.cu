// Kernels from simulation, imaging, statistics and learning.
#include "inputs.h"
#include <cuda_bf16.h>

__global__ void median3(const unsigned char *in, unsigned char *out, int w, int h) {
    __shared__ unsigned char tile[10][34];
    for (int y = threadIdx.y; y < 10; y += blockDim.y)
        for (int x = threadIdx.x; x < 34; x += blockDim.x)
            tile[y][x] = in[min(blockIdx.y * 8 + y, h - 1) * w + min(blockIdx.x * 32 + x, w - 1)];
    __syncthreads();
    int v[9];
    for (int k = 0; k < 9; k++) v[k] = tile[threadIdx.y + k / 3][threadIdx.x + k % 3];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            int low = min(v[i], v[j]);
            v[j] = max(v[i], v[j]);
            v[i] = low;
        }
    out[(blockIdx.y * 8 + threadIdx.y) * w + blockIdx.x * 32 + threadIdx.x] = v[4];
}
__global__ void blur_rows(const float *in, float *out, const float *taps, int radius, int w) {
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < 128 + 2 * radius; i += 128) row[i] = in[blockIdx.x * w + i];
    __syncthreads();
    float sum = 0;
    for (int k = -radius; k <= radius; k++) sum += taps[k + radius] * row[threadIdx.x + radius + k];
    out[blockIdx.x * w + threadIdx.x] = sum;
}
__global__ void coulomb(const float4 *atoms, float *grid, int n) {
    __shared__ float4 tile[96];
    float energy = 0;
    for (int first = 0; first < n; first += 96) {
        if (first + threadIdx.x < n) tile[threadIdx.x] = atoms[first + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < min(96, n - first); j++) {
            float dx = tile[j].x - threadIdx.x, dy = tile[j].y - blockIdx.x;
            energy += tile[j].w * rsqrtf(dx * dx + dy * dy + tile[j].z * tile[j].z + 1);
        }
        __syncthreads();
    }
    grid[blockIdx.x * 96 + threadIdx.x] = energy;
}
__global__ void cyclic_reduction(const float *in, float *out) {
    __shared__ float a[128], b[128], c[128], d[128];
    int t = threadIdx.x;
    a[t] = c[t] = -1, b[t] = 4, d[t] = in[blockIdx.x * 128 + t];
    for (int s = 1; s < 128; s *= 2) {
        __syncthreads();
        int lo = max(t - s, 0), hi = min(t + s, 127);
        float k1 = a[t] / b[lo], k2 = c[t] / b[hi];
        float na = -a[lo] * k1, nc = -c[hi] * k2, nb = b[t] - c[lo] * k1 - a[hi] * k2,
              nd = d[t] - d[lo] * k1 - d[hi] * k2;
        __syncthreads();
        a[t] = na, b[t] = nb, c[t] = nc, d[t] = nd;
    }
    out[blockIdx.x * 128 + t] = d[t] / b[t];
}
__global__ void binomial_tree(const double *prices, double *out) {
    __shared__ double v[129];
    for (int i = threadIdx.x; i <= 128; i += 64) v[i] = prices[i];
    for (int step = 128; step > 0; step--) {
        __syncthreads();
        double next[2];
        for (int k = 0; k < 2; k++) {
            int i = threadIdx.x * 2 + k;
            if (i < step) next[k] = 0.5 * (v[i] + v[i + 1]);
        }
        __syncthreads();
        for (int k = 0; k < 2; k++) {
            int i = threadIdx.x * 2 + k;
            if (i < step) v[i] = next[k];
        }
    }
    if (threadIdx.x == 0) out[blockIdx.x] = v[0];
}
struct Moments {
    float mean, spread;
    int count;
};
__global__ void welford(const float *in, Moments *out, int n) {
    __shared__ Moments all[128];
    Moments m = {};
    for (int i = threadIdx.x; i < n; i += 128) {
        float d = in[i] - m.mean;
        m.mean += d / ++m.count;
        m.spread += d * (in[i] - m.mean);
    }
    all[threadIdx.x] = m;
    for (int s = 1; s < 128; s *= 2) {
        __syncthreads();
        if (threadIdx.x % (2 * s) == 0) {
            Moments x = all[threadIdx.x], y = all[threadIdx.x + s];
            all[threadIdx.x] = {(x.mean + y.mean) / 2, x.spread + y.spread, x.count + y.count};
        }
    }
    if (threadIdx.x == 0) *out = all[0];
}
__global__ void dense_int8(const char4 *x, const char4 *weights, int *out, int k) {
    __shared__ int xs[256];
    for (int i = threadIdx.x; i < k; i += blockDim.x) xs[i] = ((const int *)x)[i];
    __syncthreads();
    int sum = 0;
    for (int i = 0; i < k; i++) sum = __dp4a(xs[i], ((const int *)weights)[threadIdx.x * k + i], sum);
    out[threadIdx.x] = sum;
}
__global__ void rotary(const __nv_bfloat16 *in, __nv_bfloat16 *out) {
    __shared__ __nv_bfloat16 head[4][64];
    int t = threadIdx.x, h = threadIdx.y;
    head[h][t] = in[h * 64 + t], head[h][t + 32] = in[h * 64 + t + 32];
    __syncthreads();
    float x = head[h][2 * t], y = head[h][2 * t + 1];
    out[h * 64 + 2 * t] = x - y, out[h * 64 + 2 * t + 1] = x + y;
}
__global__ void nearest_neighbours(const float2 *points, int *out, int n) {
    __shared__ float2 s[200];
    for (int i = threadIdx.x; i < n; i += 64) s[i] = points[i];
    __syncthreads();
    float best = 1e30f;
    int which = 0;
    for (int j = threadIdx.x + 1; j < n; j++) {
        float dx = s[j].x - s[threadIdx.x].x, dy = s[j].y - s[threadIdx.x].y;
        if (dx * dx + dy * dy < best) best = dx * dx + dy * dy, which = j;
    }
    out[threadIdx.x] = which;
}
__global__ void per_warp_histograms(const uchar4 *in, unsigned *out, int n) {
    __shared__ unsigned bins[4][64];
    for (int i = threadIdx.x; i < 256; i += 128) bins[i / 64][i % 64] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += 128) {
        uchar4 p = in[i];
        atomicAdd(&bins[threadIdx.x / 32][(p.x + p.y + p.z) % 64], p.w);
    }
    __syncthreads();
    if (threadIdx.x < 64)
        out[threadIdx.x] = bins[0][threadIdx.x] + bins[1][threadIdx.x] + bins[2][threadIdx.x] + bins[3][threadIdx.x];
}
__global__ void haar(const float *in, float *out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = in[t], s[t + 128] = in[t + 128];
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        float sum = 0;
        if (t < half) {
            sum = s[2 * t] + s[2 * t + 1];
            out[half + t] = s[2 * t] - s[2 * t + 1];
        }
        __syncthreads();
        if (t < half) s[t] = sum;
    }
}
__global__ void ell_product(const int *columns, const double *values, const double *x, double *y, const int *lengths) {
    double sum = 0;
    for (int j = 0; j < lengths[threadIdx.x]; j++)
        sum += values[j * 128 + threadIdx.x] * x[columns[j * 128 + threadIdx.x]];
    y[threadIdx.x] = sum;
}
__global__ void convolve_channels(const float *in, const float *filters, float *out, int channels) {
    __shared__ float f[8][3][3], patch[8][10][10];
    int t = threadIdx.y * 8 + threadIdx.x;
    for (int i = t; i < channels * 9; i += 64) f[i / 9][i / 3 % 3][i % 3] = filters[i];
    for (int i = t; i < channels * 100; i += 64) patch[i / 100][i / 10 % 10][i % 10] = in[i];
    __syncthreads();
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 3; x++) sum += f[c][y][x] * patch[c][threadIdx.y + y][threadIdx.x + x];
    out[t] = sum;
}
__global__ void rank_sort(const unsigned short *in, unsigned short *out, int n) {
    __shared__ unsigned short keys[256];
    if (threadIdx.x < n) keys[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x >= n) return;
    int rank = 0, mine = keys[threadIdx.x];
    for (int j = 0; j < n; j++) rank += keys[j] < mine || (keys[j] == mine && j < threadIdx.x);
    out[rank] = mine;
}
int main() {
    float *in = seeded<float>(4096, 9), *out = seeded<float>(4096);
    double *wide = seeded<double>(4096);
    median3<<<dim3(2, 3), dim3(32, 8)>>>(seeded<unsigned char>(1536), seeded<unsigned char>(1536), 64, 24);
    blur_rows<<<4, 128, 1024>>>(in, out, in, 9, 150);
    coulomb<<<2, 96>>>(seeded<float4, float>(250), out, 250);
    cyclic_reduction<<<2, 128>>>(in, out);
    binomial_tree<<<1, 64>>>(wide, seeded<double>(1));
    welford<<<1, 128>>>(in, seeded<Moments, int>(1), 1000);
    dense_int8<<<1, 64>>>(seeded<char4, char>(50), seeded<char4, char>(3200), seeded<int>(64), 50);
    rotary<<<1, dim3(32, 4)>>>(seeded<__nv_bfloat16, short>(256), seeded<__nv_bfloat16, short>(256));
    nearest_neighbours<<<1, 64>>>(seeded<float2, float>(200), seeded<int>(64), 200);
    per_warp_histograms<<<1, 128>>>(seeded<uchar4, unsigned char>(1500), seeded<unsigned>(64), 1500);
    haar<<<1, 128>>>(in, out);
    ell_product<<<1, 128>>>(seeded<int>(4096, 1000), wide, wide, seeded<double>(128), seeded<int>(128, 32));
    convolve_channels<<<1, dim3(8, 8)>>>(in, in, out, 7);
    rank_sort<<<1, 256>>>(seeded<unsigned short>(256, 999), seeded<unsigned short>(256), 211);
    return finish();
}

// A mixed bag of textbook kernels.
#include "inputs.h"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <mma.h>

namespace cg = cooperative_groups;
__global__ void attention_row(const float *q, const float *k, const float *v, float *out, int n) {
    __shared__ float query[32], scores[128], top;
    int t = threadIdx.x;
    if (t < 32) query[t] = q[blockIdx.x * 32 + t];
    __syncthreads();
    float s = 0;
    for (int d = 0; d < 32; d++) s += query[d] * k[t * 32 + d];
    scores[t] = s;
    __syncthreads();
    if (t == 0) {
        float m = scores[0];
        for (int j = 1; j < n; j++) m = fmaxf(m, scores[j]);
        top = m;
    }
    __syncthreads();
    scores[t] = __expf(scores[t] - top);
    __syncthreads();
    if (t < 32) {
        float sum = 0;
        for (int j = 0; j < n; j++) sum += scores[j] * v[j * 32 + t];
        out[blockIdx.x * 32 + t] = sum;
    }
}
__global__ void edit_distance(const char *a, const char *b, int *out) {
    __shared__ int d[33][33];
    int t = threadIdx.x;
    d[0][t + 1] = d[t + 1][0] = t + 1;
    if (t == 0) d[0][0] = 0;
    for (int wave = 0; wave < 63; wave++) {
        __syncthreads();
        int j = wave - t;
        if (j >= 0 && j < 32) d[t + 1][j + 1] = min(min(d[t][j + 1], d[t + 1][j]) + 1, d[t][j] + (a[t] != b[j]));
    }
    __syncthreads();
    out[t] = d[32][t + 1];
}
__global__ void lu_block(float *m) {
    __shared__ float s[16][16];
    int t = threadIdx.x;
    for (int i = 0; i < 16; i++) s[i][t] = m[i * 16 + t] + (i == t) * 2000;
    for (int i = 0; i < 15; i++) {
        __syncthreads();
        if (t > i) {
            for (int j = 0; j < i; j++) s[t][i] -= s[t][j] * s[j][i];
            s[t][i] /= s[i][i];
        }
        __syncthreads();
        if (t > i)
            for (int j = 0; j <= i; j++) s[i + 1][t] -= s[i + 1][j] * s[j][t];
    }
    __syncthreads();
    for (int i = 0; i < 16; i++) m[i * 16 + t] = s[i][t];
}
__global__ void group_sums(const double2 *in, double *out, int n) {
    __shared__ double partial[8];
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    double sum = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += in[i].x * in[i].y;
    sum = cg::reduce(tile, sum, cg::plus<double>());
    if (tile.thread_rank() == 0) partial[tile.meta_group_rank()] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int w = 1; w < 8; w++) sum += partial[w];
        atomicAdd(out, sum);
    }
}
__global__ void max_pool(const half2 *in, half2 *out, int w) {
    __shared__ half2 s[16][32];
    int x = threadIdx.x, y = threadIdx.y;
    s[y][x] = in[y * w + blockIdx.x * 32 + x];
    __syncthreads();
    if (x < 16 && y < 8)
        out[y * w + blockIdx.x * 16 + x] = __hmax2(__hmax2(s[2 * y][2 * x], s[2 * y][2 * x + 1]),
                                                   __hmax2(s[2 * y + 1][2 * x], s[2 * y + 1][2 * x + 1]));
}
__global__ void radix_split(unsigned *keys) {
    __shared__ unsigned s[128], zeros[4];
    int t = threadIdx.x;
    unsigned key = keys[t];
    for (int bit = 0; bit < 8; bit++) {
        unsigned clear = __ballot_sync(~0u, !(key >> bit & 1));
        if (t % 32 == 0) zeros[t / 32] = __popc(clear);
        __syncthreads();
        int before = __popc(clear & (1u << t % 32) - 1), all = 0;
        for (int w = 0; w < 4; w++) all += zeros[w], before += w < t / 32 ? zeros[w] : 0;
        s[key >> bit & 1 ? all + t - before : before] = key;
        __syncthreads();
        key = s[t];
    }
    keys[t] = key;
}
__global__ void dct8(const float *in, float *out) {
    __shared__ float s[32][33], c[8][8];
    int x = threadIdx.x, y = threadIdx.y;
    for (int i = 0; i < 8; i++) s[y * 8 + i][x] = in[(y * 8 + i) * 32 + x];
    if (y < 2) c[y * 4 + x / 8][x % 8] = x * y;
    __syncthreads();
    for (int u = 0; u < 8; u++) {
        float sum = 0;
        for (int i = 0; i < 8; i++) sum += c[u][i] * s[x][y * 8 + i];
        out[x * 32 + y * 8 + u] = sum;
    }
}
__global__ void wmma_staged(const half *a, float *out) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half tile[16][40];
    __shared__ __align__(32) float result[16][20];
    for (int i = threadIdx.x; i < 64; i += 32) *(int4 *)&tile[i / 4][i % 4 * 8] = ((const int4 *)a)[i];
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, col_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(left, &tile[0][0], 40);
    load_matrix_sync(right, &tile[0][16], 40);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(&result[0][0], sum, 20, mem_row_major);
    __syncwarp();
    for (int i = threadIdx.x; i < 256; i += 32) out[i] = result[i / 16][i % 16];
}
struct Particle {
    float3 position, velocity;
    int kind;
};
__global__ void drift(Particle *particles, int n) {
    __shared__ Particle s[64];
    int t = threadIdx.x;
    for (int i = t; i < 64 * 7; i += 64) ((int *)s)[i] = ((int *)particles)[blockIdx.x * 448 + i];
    __syncthreads();
    Particle p = s[t];
    for (int j = 0; j < n; j++)
        if (s[j].kind == p.kind) p.velocity.x += s[j].position.x - p.position.x, p.velocity.z += s[j].position.z;
    particles[blockIdx.x * 64 + t] = p;
}
__global__ void frontier(const int *starts, const int *edges, int *seen, int *next, int *count) {
    __shared__ int queue[2048], length;
    if (threadIdx.x == 0) length = 0;
    __syncthreads();
    int first = threadIdx.x * 16, last = first + starts[threadIdx.x];
    for (int e = first; e < last; e++)
        if (seen[edges[e]] == 0) atomicAdd(&length, 1), queue[e] = edges[e];
    __syncthreads();
    for (int i = threadIdx.x; i < length; i += blockDim.x) next[i] = i;
    if (threadIdx.x == 0) atomicAdd(count, length);
}
int main() {
    float *in = seeded<float>(4096, 3), *out = seeded<float>(4096);
    attention_row<<<3, 128>>>(in, in, in, out, 128);
    edit_distance<<<1, 32>>>(seeded<char>(32, 4), seeded<char>(33, 4), seeded<int>(32));
    lu_block<<<1, 16>>>(seeded<float>(256));
    group_sums<<<2, 256>>>(seeded<double2, double>(3000), seeded<double>(1), 3000);
    max_pool<<<2, dim3(32, 16)>>>(seeded<half2, short>(1024), seeded<half2, short>(1024), 64);
    radix_split<<<1, 128>>>(seeded<unsigned>(128, 256));
    dct8<<<1, dim3(32, 4)>>>(in, out);
    wmma_staged<<<1, 32>>>(seeded<half, short>(512), out);
    drift<<<2, 64>>>(seeded<Particle, int>(128, 3), 64);
    frontier<<<1, 128>>>(seeded<int>(128, 16), seeded<int>(2048, 500), seeded<int>(500, 3), seeded<int>(2048),
                         seeded<int>(1));
    return finish();
}

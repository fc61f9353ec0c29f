// Scans, reductions and sorts in shared memory.
#include "inputs.h"

__global__ void blelloch(const int *in, int *out, int n) {
    extern __shared__ int tree[];
    int t = threadIdx.x, step = 1;
    tree[2 * t] = in[2 * t];
    tree[2 * t + 1] = in[2 * t + 1];
    for (int d = n / 2; d > 0; d /= 2, step *= 2) {
        __syncthreads();
        if (t < d) tree[step * (2 * t + 2) - 1] += tree[step * (2 * t + 1) - 1];
    }
    if (t == 0) tree[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        step /= 2;
        __syncthreads();
        if (t < d) {
            int a = step * (2 * t + 1) - 1, b = a + step, left = tree[a];
            tree[a] = tree[b];
            tree[b] += left;
        }
    }
    __syncthreads();
    out[2 * t] = tree[2 * t];
    out[2 * t + 1] = tree[2 * t + 1];
}
__global__ void serial_then_tree(const float *in, float *out) {
    __shared__ float s[1024], totals[128];
    int t = threadIdx.x;
    for (int i = t; i < 1024; i += 128) s[i] = in[i];
    __syncthreads();
    for (int j = 1; j < 8; j++) s[t * 8 + j] += s[t * 8 + j - 1];
    totals[t] = s[t * 8 + 7];
    __syncthreads();
    if (t == 0)
        for (int j = 1; j < 128; j++) totals[j] += totals[j - 1];
    __syncthreads();
    for (int i = t; i < 1024; i += 128) out[i] = s[i] + (i >= 8 ? totals[i / 8 - 1] : 0);
}
__global__ void arg_max(const double *in, int *out) {
    __shared__ struct {
        double value;
        int index;
    } best[256];
    int t = threadIdx.x;
    best[t] = {in[blockIdx.x * 256 + t], t};
    for (int s = 128; s; s /= 2) {
        __syncthreads();
        if (t < s && best[t + s].value > best[t].value) best[t] = best[t + s];
    }
    if (t == 0) out[blockIdx.x] = best[0].index;
}
__global__ void unrolled_sum(const int *in, int *out) {
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * 256 + t];
    for (int d = 128; d; d /= 2) {
        __syncthreads();
        if (t < d) s[t] += s[t + d];
    }
    if (t == 0) out[blockIdx.x] = s[0];
}
__global__ void odd_even(long long *keys) {
    __shared__ long long s[128];
    int t = threadIdx.x;
    s[t] = keys[t], s[t + 64] = keys[t + 64];
    for (int pass = 0; pass < 64; pass++) {
        __syncthreads();
        if (s[2 * t] > s[2 * t + 1]) {
            long long x = s[2 * t];
            s[2 * t] = s[2 * t + 1];
            s[2 * t + 1] = x;
        }
        __syncthreads();
        if (t < 63 && s[2 * t + 1] > s[2 * t + 2]) {
            long long x = s[2 * t + 1];
            s[2 * t + 1] = s[2 * t + 2];
            s[2 * t + 2] = x;
        }
    }
    __syncthreads();
    keys[t] = s[t], keys[t + 64] = s[t + 64];
}
__global__ void butterflies(float2 *data) {
    __shared__ float2 s[256];
    int t = threadIdx.x;
    s[__brev(t) >> 24] = data[t], s[__brev(t + 128) >> 24] = data[t + 128];
    for (int span = 1; span < 256; span *= 2) {
        __syncthreads();
        int i = t / span * 2 * span + t % span;
        float2 a = s[i], b = s[i + span];
        s[i] = {a.x + b.x, a.y + b.y};
        s[i + span] = {a.x - b.x, a.y - b.y};
    }
    __syncthreads();
    data[t] = s[t], data[t + 128] = s[t + 128];
}
__global__ void layer_norm(const float *in, float *out, int n) {
    __shared__ float partial[8], mean;
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += 256) sum += in[blockIdx.x * n + i];
    for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        float total = 0;
        for (int w = 0; w < blockDim.x / 32; w++) total += partial[w];
        mean = total / n;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += 256) out[blockIdx.x * n + i] = in[blockIdx.x * n + i] - mean;
}
int main() {
    blelloch<<<1, 256, 2048>>>(seeded<int>(512), seeded<int>(512), 512);
    serial_then_tree<<<1, 128>>>(seeded<float>(1024), seeded<float>(1024));
    arg_max<<<4, 256>>>(seeded<double>(1024, 9999), seeded<int>(4));
    unrolled_sum<<<4, 256>>>(seeded<int>(1024), seeded<int>(4));
    odd_even<<<1, 64>>>(seeded<long long>(128, 9999));
    butterflies<<<1, 128>>>(seeded<float2, float>(256));
    layer_norm<<<3, 256>>>(seeded<float>(9000), seeded<float>(9000), 2999);
    return finish();
}

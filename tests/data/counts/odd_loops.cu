// Loops of odd fixed lengths, branches with like accesses, and partly active warps.
#include "inputs.h"

template <int N> __global__ void odd_length(const float *in, float *out) {
    __shared__ float weights[N];
    for (int i = threadIdx.x; i < N; i += blockDim.x) weights[i] = in[i];
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < N; j++) sum += weights[j] * in[j + threadIdx.x];
    out[threadIdx.x] = sum;
}
__global__ void both_sides(const int *in, int *out) {
    __shared__ int s[128];
    int t = threadIdx.x, v = in[t];
    s[t] = v;
    __syncthreads();
    if (v & 1) {
        out[t] = s[127 - t] * 3;
        out[t + 128] = v;
    } else {
        out[t + 256] = v;
        out[t] = s[127 - t] + 7;
    }
}
__global__ void ragged_tile(const float *in, float *out, int active) {
    __shared__ float4 s[64];
    if (threadIdx.x < 64) s[threadIdx.x] = make_float4(in[threadIdx.x], 1, 2, 3);
    __syncthreads();
    if (threadIdx.x >= active) return;
    float4 a = s[0];
    float4 b = s[threadIdx.x % 8];
    float4 c = s[threadIdx.x / 4];
    out[threadIdx.x] = a.x * a.y * a.z * a.w + b.x * b.y * b.z * b.w + c.x * c.y * c.z * c.w;
}
__global__ void invariant(const float *in, float *out, int n) {
    __shared__ float scale[32], sums[128];
    if (threadIdx.x < 32) scale[threadIdx.x] = in[threadIdx.x];
    sums[threadIdx.x] = 0;
    __syncthreads();
    for (int j = 0; j < n; j++) {
        sums[threadIdx.x] += in[j * 128 + threadIdx.x] * scale[threadIdx.x % 32];
        out[j * 128 + threadIdx.x] = sums[threadIdx.x];
    }
}
__global__ void two_dynamic(const float *in, float *out, int n) {
    extern __shared__ float both[];
    float *a = both, *b = both + 128;
    int t = threadIdx.x;
    a[t] = in[t], b[t] = 0;
    __syncthreads();
    for (int j = 0; j < n; j++) b[t] += a[j] * a[t];
    out[t] = b[t];
}
__global__ void volatile_tail(const float *in, float *out) {
    __shared__ volatile float s[64];
    int t = threadIdx.x;
    s[t] = in[t], s[t + 32] = in[t + 32];
    for (int d = 16; d; d /= 2) {
        __syncwarp();
        float other = s[t + d];
        __syncwarp();
        s[t] += other;
    }
    out[t] = s[t];
}
__global__ void rgb_rows(const unsigned char *in, unsigned char *out) {
    __shared__ uchar3 row[130];
    __shared__ float3 lit[128];
    int t = threadIdx.x;
    row[t] = ((const uchar3 *)in)[t];
    __syncthreads();
    uchar3 p = row[127 - t];
    lit[t] = {p.x * .3f, p.y * .6f, p.z * .1f};
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 128; j++) sum += lit[j].x * t + lit[j].y + lit[j].z;
    out[t] = sum;
}
__global__ void shared_lock(int *out) {
    __shared__ int slots[64];
    __shared__ float low;
    slots[threadIdx.x] = slots[threadIdx.x + 32] = -1;
    low = 100;
    __syncwarp();
    out[threadIdx.x] = atomicCAS(&slots[threadIdx.x * 5 % 24], -1, 7) + atomicExch(&slots[threadIdx.x / 2 + 32], 1) * 0;
    atomicInc((unsigned *)&slots[threadIdx.x % 4 + 50], 1000);
    atomicOr(&slots[60], 1 << threadIdx.x);
    atomicAdd(&low, 1.f);
}
int main() {
    float *in = seeded<float>(4096), *out = seeded<float>(4096);
    odd_length<250><<<1, 64>>>(in, out);
    odd_length<1001><<<1, 64>>>(in, out);
    odd_length<127><<<1, 64>>>(in, out);
    odd_length<1000><<<1, 64>>>(in, out);
    odd_length<375><<<1, 64>>>(in, out);
    both_sides<<<1, 128>>>(seeded<int>(128), seeded<int>(384));
    for (int active : {40, 48, 52, 63}) ragged_tile<<<1, 64>>>(in, out, active);
    invariant<<<1, 128>>>(in, out, 19);
    two_dynamic<<<1, 128, 1024>>>(in, out, 50);
    volatile_tail<<<1, 32>>>(in, out);
    rgb_rows<<<1, 128>>>(seeded<unsigned char>(400), seeded<unsigned char>(128));
    shared_lock<<<1, 32>>>(seeded<int>(32));
    return finish();
}

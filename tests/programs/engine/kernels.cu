// Kernels to launch one at a time.

__global__ void ragged(int *after, volatile int *inside) {
    int t = threadIdx.x, sum = 0;
#pragma unroll 1
    for (int k = 0; k < t; k++) {
        if (k % 3 == t % 3) sum += __sinf(k) > 0.5f ? k / (t + 1) : 7;
        inside[t] = sum;
        if (k % 2 == t % 2) continue;
        sum = sum * 5 % (k + 3);
    }
    after[t] = sum;
}

__global__ void waits_for_nobody(volatile int *flag) {
    while (!*flag) continue; // spin
}

__global__ void crossed_barriers() {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // one
    else
        asm volatile("bar.sync 2, 64;"); // other
}

__global__ void runaway(volatile int *out) {
    for (unsigned k = 0; k != 7; k += 2) out[threadIdx.x] = k; // forever
}

__device__ __noinline__ int descend(volatile int *out, int depth) {
    return (*out = depth) < 0 ? 0 : descend(out, depth + 1) ^ *out;
}
__global__ void bottomless(int *out) { descend(out + threadIdx.x, 0); }

__global__ void messy(const int *in, int *out) {
    __shared__ int tile[200];
    int t = threadIdx.y * 24 + threadIdx.x, block = blockIdx.y * 40 + blockIdx.x, i = block * 120 + t;
    tile[t] = in[block % 7 ? i : i / 8 * 8];
    if (block % 5) __syncthreads();
    int neighbour = tile[119 - t];
    out[i] = neighbour + (block % 11 == 3 ? tile[t + 60] : 0);
}

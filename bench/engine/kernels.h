// The kernels that both sides time, in what CUDA C and OpenCL C have in common.
// Every one takes two inputs of ELEMENTS numbers in [0, ELEMENTS), and an output.
#ifdef __CUDACC__
#define KERNEL(name, T) __global__ void name(const T *a, const T *b, T *c)
#define GLOBAL_X (blockIdx.x * blockDim.x + threadIdx.x)
#define GLOBAL_Y (blockIdx.y * blockDim.y + threadIdx.y)
#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL(name, T) kernel void name(global const T *a, global const T *b, global T *c)
#define GLOBAL_X get_global_id(0)
#define GLOBAL_Y get_global_id(1)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define SHARED local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#endif

KERNEL(strided_add, int) {
    int i = GLOBAL_X * 2048 + GLOBAL_Y;
    c[i] = a[i] + b[i];
}

KERNEL(coalesced_add, int) {
    int i = GLOBAL_Y * 2048 + GLOBAL_X;
    c[i] = a[i] + b[i];
}

KERNEL(tiled_matmul, float) {
    SHARED float left[32][32], right[32][32];
    int x = LOCAL_X, y = LOCAL_Y, column = GLOBAL_X, row = GLOBAL_Y;
    float dot = 0;
    for (int base = 0; base < 1000; base += 32) {
        left[y][x] = row < 500 && base + x < 1000 ? a[row * 1000 + base + x] : 0;
        right[y][x] = column < 250 && base + y < 1000 ? b[(base + y) * 250 + column] : 0;
        BARRIER();
        for (int j = 0; j < 32; j++) dot += left[y][j] * right[j][x];
        BARRIER();
    }
    if (row < 500 && column < 250) c[row * 250 + column] = dot;
}

KERNEL(gather, int) {
    int i = GLOBAL_X;
    c[i] = b[a[i]];
}

KERNEL(cached_gather, int) {
    int i = GLOBAL_X;
    c[i] = b[a[i] % 4096];
}

KERNEL(divergent_loop, int) {
    int i = GLOBAL_X, steps = 0;
    for (unsigned value = a[i] + 1; value != 1 && steps < 1000; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
    c[i] = steps;
}

KERNEL(ragged_rows, int) {
    int i = GLOBAL_X, sum = 0;
    for (int k = 0; k < a[i] % 32; k++) sum += b[i * 8 + k];
    c[i] = sum;
}

KERNEL(global_atomics, int) { ATOMIC_ADD(&c[a[GLOBAL_X] % 65536], 1); }

KERNEL(shared_atomics, int) {
    SHARED int bins[256];
    bins[LOCAL_X] = 0;
    BARRIER();
    for (int k = 0; k < 16; k++) ATOMIC_ADD(&bins[a[k * 262144 + GLOBAL_X] % 256], 1);
    BARRIER();
    c[GLOBAL_X] = bins[LOCAL_X];
}

KERNEL(doubles, double) {
    int i = GLOBAL_X;
    double x = a[i], potential = 0;
    for (int j = 0; j < 512; j++) potential += b[j] / sqrt((x - a[j]) * (x - a[j]) + 1);
    c[i] = potential;
}

KERNEL(tree_sum, int) {
    SHARED int partial[256];
    int t = LOCAL_X;
    partial[t] = a[GLOBAL_X];
    BARRIER();
    for (int stride = 128; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        BARRIER();
    }
    if (t == 0) c[GLOBAL_X / 256] = partial[0];
}

KERNEL(tiny_launches, int) { c[GLOBAL_X] += a[GLOBAL_X]; }

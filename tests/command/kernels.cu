// Kernels with no host program. Most print what they were given.
#include <cstdio>
#include <cuda_fp16.h>

struct Point {
    short id;
    float at[2];
};
struct Span {
    int length;
    const double *data;
};

__global__ void scalars(int i, unsigned long long u, float f, double d, bool b, char c, const int *null) {
    printf("%d %llu %g %g %d %d %d\n", i, u, f, d, b, c, null == nullptr);
}

template <class T> __global__ void show(const T *values, int count) {
    for (int i = 0; i < count; i++) printf("%g%s", (double)(float)values[i], i + 1 < count ? " " : "\n");
}

__global__ void structs(Span span, const Point *points, const float4 *wide) {
    printf("%d %g %d %g %g\n", span.length, span.data[1], points[1].id, points[1].at[1], wide[1].w);
}

extern "C" __global__ void gather(float *to, const float *from, const int *index) {
    to[threadIdx.x] = from[index[threadIdx.x]]; // gather
}

__global__ void staged(float *to) {
    extern __shared__ float stage[];
    stage[threadIdx.x] = threadIdx.x;
    __syncthreads();
    to[threadIdx.x] = stage[blockDim.x - 1 - threadIdx.x];
}

__global__ void either(float *) { printf("float\n"); }
__global__ void either(int *) { printf("int\n"); }

__global__ void scale(int n, float *x, float factor) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] *= factor;
}

__global__ void forever(volatile int *flag) {
    while (*flag == 0) flag[1] += 1; // forever
}

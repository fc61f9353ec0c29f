// Calls, stacks and what CUDA gives to kernels.
#include "harness.h"

__host__ __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__host__ __device__ __noinline__ int depth_sum(int n) {
    volatile int kept[3] = {n, 2 * n, 3 * n};
    return n ? depth_sum(n - 1) + kept[n % 3] : 0;
}

__global__ void recursion(int *out) { out[GLOBAL_INDEX] = fibonacci(GLOBAL_INDEX % 13) + depth_sum(GLOBAL_INDEX); }

__device__ int twice(int x) { return 2 * x; }
__device__ int squared(int x) { return x * x; }
__device__ int (*operations[])(int) = {twice, squared, fibonacci};
__global__ void pointers(int *out) { out[GLOBAL_INDEX] = operations[GLOBAL_INDEX % 3](GLOBAL_INDEX % 10); }

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
struct Strip : Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const override { return 3 * length; }
};
__global__ void make_shapes(Shape **shapes) {
    int i = GLOBAL_INDEX;
    shapes[i] = i % 2 ? (Shape *)new Square(i) : new Strip(i);
}
__global__ void measure_shapes(Shape **shapes, int *out) {
    out[GLOBAL_INDEX] = shapes[GLOBAL_INDEX]->area();
    delete shapes[GLOBAL_INDEX];
}

struct Mixed {
    char tag;
    double weight;
    short parts[5];
};
__host__ __device__ __noinline__ Mixed shifted(Mixed m, int by) {
    m.tag += by;
    m.weight *= 2;
    m.parts[by % 5] += by;
    return m;
}
__host__ __device__ int total(Mixed m) { return m.tag + m.weight + m.parts[0] + 2 * m.parts[4]; }
__global__ void structs(Mixed m, int *out) { out[GLOBAL_INDEX] = total(shifted(m, GLOBAL_INDEX % 50)); }

struct Table {
    int values[40];
};
__constant__ int primes[] = {2, 3, 5, 7};
__global__ void indexed_parameter(const __grid_constant__ Table table, int *out) {
    out[GLOBAL_INDEX] = table.values[GLOBAL_INDEX % 40] * primes[GLOBAL_INDEX % 4];
}

__device__ __noinline__ int block_sum(int value, int *scratch) {
    scratch[threadIdx.x] = value;
    __syncthreads();
    int sum = 0;
    for (int k = 0; k < blockDim.x; k++) sum += scratch[k];
    __syncthreads();
    return sum;
}
__global__ void barrier_in_callee(int *out) {
    __shared__ int scratch[64];
    out[GLOBAL_INDEX] = block_sum(block_sum(threadIdx.x, scratch) + blockIdx.x, scratch);
}

__global__ void print() {
    if (threadIdx.x == 1)
        printf("block %d: %-5s|%5.2f|%lld|%c|%#x|%*d|%hhd|100%%\n", blockIdx.x, "ab", 1.5f, 1LL << 40, 'z', 255, 4, 7,
               257);
}

int main() {
    const int n = 192;
    int *out = zeros(n);
    recursion<<<3, 64>>>(out);
    expect("recursion", out, n, [](int i) { return fibonacci(i % 13) + depth_sum(i); });
    pointers<<<3, 64>>>(out);
    expect("pointers", out, n, [](int i) {
        return i % 3 == 0 ? i % 10 * 2 : i % 3 == 1 ? i % 10 * (i % 10) : fibonacci(i % 10);
    });
    Shape **shapes = uninitialized<Shape *>(n);
    make_shapes<<<3, 64>>>(shapes);
    measure_shapes<<<3, 64>>>(shapes, out);
    expect("virtual calls", out, n, [](int i) { return i % 2 ? i * i : 3 * i; });
    Mixed m = {1, 2.5, {1, 2, 3, 4, 5}};
    structs<<<3, 64>>>(m, out);
    expect("structs", out, n, [=](int i) { return total(shifted(m, i % 50)); });
    Table table;
    for (int k = 0; k < 40; k++) table.values[k] = k + 1;
    indexed_parameter<<<3, 64>>>(table, out);
    expect("indexed parameter", out, n, [](int i) { return (i % 40 + 1) * (i % 4 ? i % 4 * 2 + 1 : 2); });
    barrier_in_callee<<<3, 64>>>(out);
    expect("barrier in callee", out, n, [](int i) { return 64 * (2016 + i / 64); });
    print<<<2, 2>>>();
    cudaDeviceSynchronize();
}

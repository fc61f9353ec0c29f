// Structs and vector types, whose loads ptxas narrows or splits.
#include "inputs.h"

struct __align__(16) Body {
    float x, y, z, mass;
};
struct Cell {
    double value;
    int key;
    short flags[2];
};
__device__ float lookup[1024];

__global__ void partly_used(const float4 *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 a = in[i];
    float4 b = in[i + 512];
    float4 c = in[i + 1024];
    float4 d = in[i + 1536];
    out[i] = a.x * a.y + b.x * b.w + c.x * c.y * c.z + d.y * d.z;
}

__global__ void partly_used_in_loop(const int4 *in, int *out, int n) {
    int sum = 0;
    for (int i = threadIdx.x; i < n; i += 64) {
        int4 v = in[i];
        sum += v.x * v.w;
    }
    out[threadIdx.x] = sum;
}

__global__ void attract(const Body *bodies, float3 *pull, int n) {
    __shared__ Body tile[64];
    Body mine = bodies[blockIdx.x * 64 + threadIdx.x];
    float3 sum = {0, 0, 0};
    for (int first = 0; first < n; first += 64) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 64; j++) {
            sum.x += (tile[j].x - mine.x) * tile[j].mass;
            sum.y += (tile[j].y - mine.y) * tile[j].mass;
        }
        __syncthreads();
    }
    pull[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void reverse_cells(const Cell *in, Cell *out) {
    __shared__ Cell cells[96];
    cells[threadIdx.x] = in[blockIdx.x * 96 + threadIdx.x];
    __syncthreads();
    out[blockIdx.x * 96 + threadIdx.x] = cells[95 - threadIdx.x];
}

__global__ void pixels(const uchar4 *in, const short4 *wide, const double2 *pairs, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    uchar4 p = in[i];
    short4 s = wide[i];
    double2 d = pairs[i];
    out[i] = p.x + p.z + s.x * s.w + d.y;
}

__global__ void neighbours_in_variable(float *out) {
    int i = threadIdx.x;
    lookup[512 + 2 * i] = i;
    lookup[512 + 2 * i + 1] = -i;
    out[i] = lookup[4 * i] + lookup[4 * i + 1] + lookup[4 * i + 2] + lookup[4 * i + 3];
}

int main() {
    float *out = seeded<float>(2048);
    partly_used<<<4, 128>>>(seeded<float4, float>(2048), out);
    partly_used_in_loop<<<2, 64>>>(seeded<int4, int>(2000), seeded<int>(64), 1999);
    attract<<<3, 64>>>(seeded<Body, float>(192), seeded<float3, float>(192), 192);
    reverse_cells<<<3, 96>>>(seeded<Cell, int>(288), seeded<Cell, int>(288));
    pixels<<<2, 128>>>(seeded<uchar4, int>(256), seeded<short4, short>(256), seeded<double2, double>(256), out);
    neighbours_in_variable<<<1, 128>>>(out);
    return finish();
}

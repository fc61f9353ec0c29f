// With linked_part.cu: device code and variables across sources, on the per-thread default stream.
#include <cstdio>

extern __device__ int offset;
__device__ int triple(int value);
static __device__ int own = 1;

__global__ void combine(int *out) { *out += triple(own) + offset; }

int main() {
    int *out, value = 1000;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMallocManaged(&out, sizeof *out);
    cudaMemset(out, 0, sizeof *out);
    cudaMemcpyToSymbol(offset, &value, sizeof value);
    cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
    combine<<<1, 1>>>(out);
    cudaStreamEndCapture(0, &graph);
    cudaGraphInstantiate(&exec, graph);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(exec, 0);
    cudaDeviceSynchronize();
    printf("%d %s\n", *out, cudaGetErrorName(cudaGetLastError()));
}

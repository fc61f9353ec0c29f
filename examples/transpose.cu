// Three ways to transpose a matrix. All give the right answer; only the last is fast.
//     warpwise check examples/transpose.cu
#include <cstdio>
#include <vector>

constexpr int N = 1024, TILE = 32;

__global__ void direct(float *out, const float *in) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    out[x * N + y] = in[y * N + x];
}

template <int PADDING> __global__ void tiled(float *out, const float *in) {
    __shared__ float tile[TILE][TILE + PADDING];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(top + y) * N + left + x];
    __syncthreads();
    out[(left + y) * N + top + x] = tile[x][y];
}

int main() {
    const size_t bytes = N * N * sizeof(float);
    std::vector<float> matrix(N * N), result(N * N);
    for (int i = 0; i < N * N; i++) matrix[i] = i;
    float *in, *out;
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, matrix.data(), bytes, cudaMemcpyHostToDevice);

    int wrong = 0;
    for (auto kernel : {direct, tiled<0>, tiled<1>}) {
        cudaMemset(out, 0, bytes);
        kernel<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(out, in);
        cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost);
        for (int i = 0; i < N * N; i++) wrong += result[i] != matrix[i % N * N + i / N];
    }
    printf("%d wrong elements\n", wrong);
    cudaFree(in);
    cudaFree(out);
    return wrong != 0;
}

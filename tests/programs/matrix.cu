// Tensor-core kernels whose traffic and faults are known.
#include <mma.h>
using namespace nvcuda;

template <class Use, class Layout> using Half = wmma::fragment<Use, 16, 16, 16, half, Layout>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__device__ __forceinline__ Sums product(const half *a, const half *b, int pitch) {
    Half<wmma::matrix_a, wmma::row_major> left;
    Half<wmma::matrix_b, wmma::row_major> right;
    Sums sums;
    wmma::fill_fragment(sums, 0);
    wmma::load_matrix_sync(left, a, pitch);  // left
    wmma::load_matrix_sync(right, b, pitch); // right
    wmma::mma_sync(sums, left, right, sums);
    return sums;
}

extern "C" __global__ void from_global(const half *in, float *out) {
    wmma::store_matrix_sync(out, product(in, in + 16, 64), 64, wmma::mem_row_major);
}

// Fills `rows` rows of A and `columns` columns of B, and writes out 10 by 12 of the product.
__device__ __forceinline__ void from_shared(float *out, int pitch, int rows, int columns) {
    __shared__ __align__(32) half a[16 * 64], b[16 * 64];
    __shared__ __align__(32) float c[16 * 16];
    for (int at = threadIdx.x; at < 256; at += 32) {
        if (at / 16 < rows) a[at / 16 * pitch + at % 16] = at % 5;
        if (at % 16 < columns) b[at / 16 * pitch + at % 16] = at % 3;
    }
    __syncwarp();
    wmma::store_matrix_sync(c, product(a, b, pitch), 16, wmma::mem_row_major);
    __syncwarp();
    for (int at = threadIdx.x; at < 120; at += 32) out[at] = c[at / 12 * 16 + at % 12];
}

extern "C" __global__ void unpadded(float *out) { from_shared(out, 64, 16, 16); }
extern "C" __global__ void padded(float *out) { from_shared(out, 24, 16, 16); }
extern "C" __global__ void ragged(float *out) { from_shared(out, 24, 10, 12); }
extern "C" __global__ void row_missing(float *out) { from_shared(out, 24, 9, 12); }
extern "C" __global__ void column_missing(float *out) { from_shared(out, 24, 10, 10); }

extern "C" __global__ void past_the_end(const half *in, float *out) {
    wmma::store_matrix_sync(out, product(in, in + 64, 64), 64, wmma::mem_row_major);
}

int main() {
    half *in;
    float *out;
    cudaMalloc(&in, 16 * 64 * sizeof *in);
    cudaMalloc(&out, 16 * 64 * sizeof *out);
    cudaMemset(in, 0, 16 * 64 * sizeof *in);
    from_global<<<1, 32>>>(in, out);
    for (auto kernel : {unpadded, padded, ragged, row_missing, column_missing}) kernel<<<1, 32>>>(out);
    past_the_end<<<1, 32>>>(in, out);
    cudaDeviceSynchronize();
}

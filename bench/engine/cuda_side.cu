// Run under `warpwise check`. Prints the best seconds of each case whose name contains the argument.
#include "cases.h"
#include "kernels.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <mma.h>
#include <vector>

KERNEL(shuffles, int) {
    int value = a[GLOBAL_X];
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xffffffff, value, distance);
    c[GLOBAL_X] = value;
}

// A 512-cubed product, a warp for each 16x16 tile.
KERNEL(mma, float) {
    using namespace nvcuda::wmma;
    int row = GLOBAL_Y * 16, column = blockIdx.x * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < 512; k += 16) {
        load_matrix_sync(left, (const half *)a + row * 512 + k, 512);
        load_matrix_sync(right, (const half *)b + k * 512 + column, 512);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * 512 + column, sum, 512, mem_row_major);
}

template <class T> double best_time(void (*kernel)(const T *, const T *, T *), dim3 grid, dim3 block, int launches) {
    std::vector<T> host(ELEMENTS);
    T *arrays[3];
    uint64_t state = 1;
    for (T *&array : arrays) {
        for (T &value : host) value = next_input(&state);
        cudaMalloc(&array, ELEMENTS * sizeof(T));
        cudaMemcpy(array, host.data(), ELEMENTS * sizeof(T), cudaMemcpyHostToDevice);
    }
    double best = 1e9;
    for (int run = 0; run < RUNS; run++) {
        cudaMemset(arrays[2], 0, sizeof(T)); // or the engine would see that the launch repeats, and skip it
        double start = seconds();
        for (int k = 0; k < launches; k++) kernel<<<grid, block>>>(arrays[0], arrays[1], arrays[2]);
        cudaDeviceSynchronize();
        best = std::min(best, seconds() - start);
    }
    for (T *array : arrays) cudaFree(array);
    return best;
}

int main(int argc, char **argv) {
#define X(kernel, T, grid_x, grid_y, block_x, block_y, launches)                                                       \
    if (argc < 2 || strstr(#kernel, argv[1]))                                                                          \
        printf("%s %.6f\n", #kernel, best_time<T>(kernel, dim3(grid_x, grid_y), dim3(block_x, block_y), launches));
    CASES(X)
    X(shuffles, int, 16384, 1, 256, 1, 1)
    X(mma, float, 32, 8, 32, 4, 1)
}

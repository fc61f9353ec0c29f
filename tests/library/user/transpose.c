#include <cuda_runtime_api.h>
#include <stdio.h>
#include <warpwise.h>

int main(void) {
    float values[6] = {1, 2, 3, 4, 5, 6};
    void *from, *to;
    if (cudaMalloc(&from, sizeof values) || cudaMalloc(&to, sizeof values)) return 1;
    cudaMemcpy(from, values, sizeof values, cudaMemcpyHostToDevice);

    const ww_array a = ww_swap_axes(ww_contiguous(from, WW_FLOAT32, 2, (int64_t[]){2, 3}), 0, 1);
    const ww_array out = ww_contiguous(to, WW_FLOAT32, 2, (int64_t[]){3, 2});
    if (ww_copy(&out, &a, NULL) != WW_OK) {
        fprintf(stderr, "%s\n", ww_last_error());
        return 1;
    }

    cudaMemcpy(values, to, sizeof values, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 6; i++) printf("%g%c", values[i], i < 5 ? ' ' : '\n');
    return cudaFree(from) || cudaFree(to);
}

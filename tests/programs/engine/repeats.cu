// Launches that look like the one before, but must run again.
#include "harness.h"

__global__ void increment(const int *from, int *to) { to[threadIdx.x] = from[threadIdx.x] + 1; }
__global__ void increment_indirectly(int *const *arrays) { arrays[1][threadIdx.x] = arrays[0][threadIdx.x] + 1; }
__global__ void speak() { printf("again\n"); }

int main() {
    int *a = zeros(32), *b = zeros(32), *managed;
    for (int k = 0; k < 3; k++) increment<<<1, 32>>>(a, a);
    expect("in place", a, 32, [](int) { return 3; });

    increment<<<1, 32>>>(a, b);
    cudaMemset(a, 0, 32 * sizeof(int));
    increment<<<1, 32>>>(a, b);
    expect("new input", b, 32, [](int) { return 1; });
    cudaMemcpy(b, a, sizeof(int), cudaMemcpyDeviceToDevice);
    increment<<<1, 32>>>(a, b);
    expect("overwritten output", b, 32, [](int) { return 1; });

    cudaMallocManaged(&managed, 32 * sizeof(int));
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 32; i++) managed[i] = k;
        increment<<<1, 32>>>(managed, b);
        cudaDeviceSynchronize();
    }
    expect("managed input", b, 32, [](int) { return 3; });

    int **same_twice = device_array(std::vector<int *>{a, a});
    for (int k = 0; k < 3; k++) increment_indirectly<<<1, 32>>>(same_twice);
    expect("through a pointer", a, 32, [](int) { return 3; });
    for (int k = 0; k < 3; k++) speak<<<1, 1>>>();
    cudaDeviceSynchronize();
}

// What the matrix product's kernels share: where a block's operands and results lie.
#pragma once

#include "../kernels/launch.cuh"
#include "kernels.h"

namespace warpwise {

// What the packing learns of a line. A scaled sum is doubtful if it is under the `doubt` of its row plus its column's.
struct alignas(8) LineScale {
    float unscale, doubt;
};

// One tile of one split of one matrix.
struct Item {
    uint32_t tile[2], split, batch;
};

struct Destination {
    float *origin;
    int64_t stride[2];

    __device__ float *at(int64_t row, int64_t column) const { return origin + row * stride[0] + column * stride[1]; }
};

template <class T> static __device__ __forceinline__ T *in_scratch(const ww_memory &memory, size_t offset) {
    return reinterpret_cast<T *>(static_cast<char *>(memory.scratch) + offset);
}

static __device__ __forceinline__ uint32_t shared_address(const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

static __device__ __forceinline__ float *find_matrix(const ww_memory &memory, const ww_product &product, int operand,
                                                     uint32_t batch) {
    float *origin = reinterpret_cast<float *>(memory.origin[operand]);
#pragma unroll 1
    for (int axis = 0; batch; axis++) {
        const uint32_t extent = product.batch[axis].extent;
        origin += batch % extent * product.batch[axis].stride[operand];
        batch /= extent;
    }
    return origin;
}

static __device__ __forceinline__ Destination find_output(const ww_memory &memory, const ww_product &product,
                                                          uint32_t batch) {
    return {find_matrix(memory, product, 0, batch), {product.factors[0].out_stride, product.factors[1].out_stride}};
}

static __device__ __forceinline__ Destination find_destination(const ww_memory &memory, const ww_product_plan &plan,
                                                               const Item &item) {
    if (plan.splits == 1) return find_output(memory, plan.product, item.batch);
    const int64_t rows = plan.product.factors[0].lines, columns = plan.product.factors[1].lines;
    return {in_scratch<float>(memory, 0) + (item.batch * plan.splits + item.split) * rows * columns, {columns, 1}};
}

static __device__ __forceinline__ float add_over_warp(float value) {
    for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
    return value;
}

} // namespace warpwise

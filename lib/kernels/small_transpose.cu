// Transposes a small matrix, where what counts is how soon the first load starts. A warp reads 32 neighbouring elements
// of an input row into a padded square of shared memory, and writes 32 neighbouring elements of an output row.
#include "launch.cuh"

namespace warpwise {

constexpr int side = WW_WARP, warps = 4;

template <class Bits>
__global__ void __launch_bounds__(side *warps) transpose_small(const ww_memory memory, const ww_transpose_plan plan) {
    __shared__ Bits square[side][side + 1];
    const Bits *const in = reinterpret_cast<const Bits *>(memory.origin[1]);
    Bits *const out = reinterpret_cast<Bits *>(memory.origin[0]);
    const int left = blockIdx.x * side, top = blockIdx.y * side, lane = threadIdx.x;
    Bits loaded[side / warps] = {};
#pragma unroll
    for (int i = 0; i < side / warps; i++) {
        const int column = left + i * warps + threadIdx.y;
        if (column < plan.columns && top + lane < plan.rows)
            loaded[i] = __ldg(&in[column * plan.in_pitch + top + lane]);
    }
#pragma unroll
    for (int i = 0; i < side / warps; i++) square[i * warps + threadIdx.y][lane] = loaded[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < side / warps; i++) {
        const int row = top + i * warps + threadIdx.y;
        if (row < plan.rows && left + lane < plan.columns)
            __stwb(&out[row * plan.out_pitch + left + lane], square[lane][row - top]);
    }
}

} // namespace warpwise

using namespace warpwise;

cudaError_t ww_launch_small_transpose(const ww_transpose_plan *plan, int size, const ww_memory *memory,
                                      cudaStream_t stream) {
    const dim3 blocks((plan->columns + side - 1) / side, (plan->rows + side - 1) / side);
    return launch<ww_transpose_plan>(size == 4 ? transpose_small<uint32_t> : transpose_small<uint64_t>, memory, plan,
                                     {blocks, dim3(side, warps), 0, stream});
}

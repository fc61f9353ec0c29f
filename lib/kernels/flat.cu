// Copy and add for aligned operands without gaps: neighbouring lanes take neighbouring chunks. The row kernel could do
// this too, but on a few megabytes its longer code and parameters show.
#include "chunk.cuh"
#include "launch.cuh"

namespace warpwise {

template <class Bits, int Inputs> __global__ void combine_flat(const ww_memory memory, const ww_flat_plan plan) {
    const uint32_t first = blockIdx.x * WW_ROW_SLOTS * WW_ROW_THREADS + threadIdx.x;
    Chunk loaded[WW_ROW_SLOTS][Inputs];
#pragma unroll
    for (uint32_t slot = 0, i = first; slot < WW_ROW_SLOTS; slot++, i += WW_ROW_THREADS)
        for (int k = 0; k < Inputs; k++)
            if (i < plan.chunks) loaded[slot][k] = reinterpret_cast<const Chunk *>(memory.origin[k + 1])[i];
#pragma unroll
    for (uint32_t slot = 0, i = first; slot < WW_ROW_SLOTS; slot++, i += WW_ROW_THREADS) {
        if (i >= plan.chunks) return;
        Chunk result = loaded[slot][0];
        if constexpr (Inputs == 2) result = add_chunks<Bits>(result, loaded[slot][1], plan.type);
        reinterpret_cast<Chunk *>(memory.origin[0])[i] = result;
    }
}

struct FlatKernels {
    template <class Bits, int Inputs> static constexpr Kernel<ww_flat_plan> kernel = combine_flat<Bits, Inputs>;
};

} // namespace warpwise

cudaError_t ww_launch_flat(const ww_flat_plan *plan, int size, int inputs, const ww_memory *memory,
                           cudaStream_t stream) {
    const uint32_t blocks = (plan->chunks - 1) / (WW_ROW_SLOTS * WW_ROW_THREADS) + 1;
    return launch(elementwise_kernel<warpwise::FlatKernels>(size, inputs), memory, plan,
                  {blocks, WW_ROW_THREADS, 0, stream});
}

// The plain float32 product, and the sum over its splits.
#include "plain.cuh"

namespace warpwise {

// A vector times a few lines of a matrix, straight from global memory. Each thread keeps four sums, and adds two
// neighbouring terms to each in a step.
template <int Rows, int Columns, int Step, bool AlongTerms> struct VectorTile {
    static constexpr int slices = WW_PRODUCT_THREADS / Columns, own_terms = Step / slices;
    static constexpr int shared_floats = WW_PRODUCT_THREADS, resident_blocks = 4;

    static __device__ __forceinline__ void multiply(const ww_memory &memory, const ww_product_plan &plan,
                                                    const Item &item, float *shared) {
        const ww_factor *const factors = plan.product.factors;
        const int slice = AlongTerms ? threadIdx.x % slices : threadIdx.x / Columns;
        const int64_t column =
            int64_t{item.tile[1]} * Columns + (AlongTerms ? threadIdx.x / slices : threadIdx.x % Columns);
        const int64_t start = item.split * plan.split_terms, first = start + slice * 2;
        const float *left = find_matrix(memory, plan.product, 1, item.batch) + first * factors[0].term_stride;
        const float *right = find_matrix(memory, plan.product, 2, item.batch) + column * factors[1].line_stride +
                             first * factors[1].term_stride;
        int64_t terms = column < factors[1].lines ? min(start + plan.split_terms, plan.product.terms) - first : 0;
        float sums[own_terms / 2] = {};
        await_previous_kernel();
#pragma unroll 1
        for (; terms > 0; terms -= Step) {
            const int valid = min(terms, int64_t{Step});
            float a[own_terms], b[own_terms];
#pragma unroll
            for (int i = 0; i < own_terms; i++) {
                const bool inside = i / 2 * 2 * slices + i % 2 < valid;
                a[i] = inside ? left[i % 2 * factors[0].term_stride] : 0;
                b[i] = inside ? right[i % 2 * factors[1].term_stride] : 0;
                left += i % 2 * 2 * slices * factors[0].term_stride;
                right += i % 2 * 2 * slices * factors[1].term_stride;
            }
#pragma unroll
            for (int i = 0; i < own_terms; i++) sums[i / 2] = fmaf(a[i], b[i], sums[i / 2]);
        }
        float sum = add_pairwise<own_terms / 2>(sums);
        if (AlongTerms) sum = add_over_warp(sum);
        if (!AlongTerms || slices > 32) { // the eight warps share their columns
            shared[threadIdx.x % 32 * 8 + threadIdx.x / 32] = sum;
            __syncthreads();
            sum = add_pairwise<8>(shared + threadIdx.x % 32 * 8);
        }
        if (slice == 0 && column < factors[1].lines) *find_destination(memory, plan, item).at(0, column) = sum;
    }
};

template <class Tile>
__global__ void __launch_bounds__(WW_PRODUCT_THREADS, Tile::resident_blocks)
    multiply_plainly(const __grid_constant__ ww_memory memory, const __grid_constant__ ww_product_plan plan) {
    __shared__ alignas(16) float shared[Tile::shared_floats];
    Item item = find_plain_item(plan, blockIdx.x);
    if (plan.tiles[0] <= 8) { // the few blocks that read the same columns run together, and share them in the cache
        const uint32_t tile = item.tile[0] * plan.tiles[1] + item.tile[1];
        item.tile[0] = tile % plan.tiles[0];
        item.tile[1] = tile / plan.tiles[0];
    }
    Tile::multiply(memory, plan, item, shared);
}

// Each element gets blockDim.y threads, which share out its splits. Float64 keeps many splits from adding error.
__global__ void add_splits(const __grid_constant__ ww_memory memory, const __grid_constant__ ww_product_plan plan) {
    __shared__ double shares[WW_PRODUCT_THREADS];
    const uint32_t columns = plan.product.factors[1].lines, elements = plan.product.factors[0].lines * columns;
    const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x, batch = index / elements, element = index % elements;
    const float *const parts = in_scratch<float>(memory, 0) + batch * plan.splits * elements + element;
    await_previous_kernel();
    double sum = 0;
    if (batch < plan.batches) {
#pragma unroll 8
        for (uint32_t split = threadIdx.y; split < plan.splits; split += blockDim.y) sum += parts[split * elements];
    }
    shares[threadIdx.y * blockDim.x + threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y || batch >= plan.batches) return;
    for (uint32_t other = 1; other < blockDim.y; other++) sum += shares[other * blockDim.x + threadIdx.x];
    *find_output(memory, plan.product, batch).at(element / columns, element % columns) = static_cast<float>(sum);
}

} // namespace warpwise

#define TILE_KERNEL(name, ...) warpwise::multiply_plainly<warpwise::PlainTile<__VA_ARGS__>>,
#define VECTOR_KERNEL(name, ...) warpwise::multiply_plainly<warpwise::VectorTile<__VA_ARGS__>>,

cudaError_t ww_launch_plain_product(const ww_product_plan *plan, const ww_memory *memory, cudaStream_t stream,
                                    bool early) {
    static const Kernel<ww_product_plan> kernels[] = {WW_PLAIN_TILES(TILE_KERNEL) WW_VECTOR_TILES(VECTOR_KERNEL)};
    return launch(kernels[plan->method], memory, plan, {plan->items, WW_PRODUCT_THREADS, 0, stream}, early);
}

cudaError_t ww_launch_split_sum(const ww_product_plan *plan, const ww_memory *memory, cudaStream_t stream, bool early) {
    const uint32_t outputs = plan->batches * plan->product.factors[0].lines * plan->product.factors[1].lines;
    uint32_t sharers = 1;
    while (sharers < 16 && sharers * 8 < plan->splits) sharers *= 2;
    const dim3 block(WW_PRODUCT_THREADS / sharers, sharers);
    return launch<ww_product_plan>(warpwise::add_splits, memory, plan, {(outputs - 1) / block.x + 1, block, 0, stream},
                                   early);
}

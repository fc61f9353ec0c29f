// Prepares both factors for the tensor cores. One kernel finds each line's largest magnitude. The next scales the line
// by a power of two to just under float16's limit, splits each value into a high and a low float16, and writes tiles of
// [high or low][128 lines][64 terms] in the 128-byte swizzle that wgmma reads. A thread takes 8 terms of a line in each
// step. They are four separate pairs, so that loads coalesce; both factors get the same order, so the sums are the
// same.
#include "product.cuh"

#include <cuda_fp16.h>

namespace warpwise {

constexpr int pieces = WW_TENSOR_STEP / 8;

struct Packer {
    int side, own_line, piece;
    uint32_t segment, first_step, end_step;
    int64_t padded_line, padded_lines; // counted through all the batches
    const float *from;
    int64_t term_stride;
    int terms; // none for a line of padding

    __device__ __forceinline__ Packer(const ww_memory &memory, const ww_product_plan &plan, uint32_t block) {
        constexpr uint32_t groups_in_tile = WW_TENSOR_TILE / WW_PACK_LINES;
        const uint32_t left_blocks = plan.batches * plan.tensor_tiles[0] * groups_in_tile * plan.segments;
        side = block >= left_blocks;
        if (side) block -= left_blocks;
        const ww_factor &factor = plan.product.factors[side];
        const uint32_t matrix_groups = plan.tensor_tiles[side] * groups_in_tile, groups = plan.batches * matrix_groups;
        const bool along = ww_runs_along_terms(&factor);
        const uint32_t group = along ? block / plan.segments : block % groups;
        segment = along ? block % plan.segments : block / groups;
        own_line = along ? threadIdx.x / pieces : threadIdx.x % 8 + threadIdx.x / 32 % 4 * 8;
        piece = along ? threadIdx.x % pieces : threadIdx.x / 8 % 4 + threadIdx.x / 128 * 4;
        first_step = segment * plan.segment_steps;
        end_step = min(first_step + plan.segment_steps, plan.steps);
        padded_line = int64_t{group} * WW_PACK_LINES + own_line;
        padded_lines = int64_t{groups} * WW_PACK_LINES;
        const int64_t line = int64_t{group % matrix_groups} * WW_PACK_LINES + own_line;
        from = find_matrix(memory, plan.product, 1 + side, group / matrix_groups) + line * factor.line_stride;
        term_stride = factor.term_stride;
        terms = line < factor.lines ? plan.product.terms : 0;
    }

    // Loads two steps at a time, to keep enough in flight.
    template <class Use> __device__ __forceinline__ void for_each_step(Use use) const {
        for (uint32_t step = first_step; step < end_step; step += 2) {
            const int first = step * WW_TENSOR_STEP + piece * 2;
            const float *source = from + first * term_stride;
            float2 values[2][4];
#pragma unroll
            for (int i = 0; i < 8; i++, source += 16 * term_stride)
                values[i / 4][i % 4] = {first + i * 16 < terms ? source[0] : 0.0f,
                                        first + i * 16 + 1 < terms ? source[term_stride] : 0.0f};
            use(step, values[0]);
            if (step + 1 < end_step) use(step + 1, values[1]);
        }
    }

    // The largest of what a line's threads offer.
    __device__ __forceinline__ uint32_t agree_on_maximum(uint32_t offer) const {
        __shared__ uint32_t offers[WW_PACK_LINES][pieces + 1];
        offers[own_line][piece] = offer;
        __syncthreads();
        for (int other = 0; other < pieces; other++) offer = max(offer, offers[own_line][other]);
        return offer;
    }
};

// As integers, magnitudes keep their order, and infinities and NaNs come last.
static __device__ __forceinline__ uint32_t magnitude_bits(float value) { return __float_as_uint(value) & 0x7fffffff; }

__global__ void __launch_bounds__(WW_PRODUCT_THREADS)
    measure_lines(const __grid_constant__ ww_memory memory, const __grid_constant__ ww_product_plan plan) {
    admit_next_kernel();
    const Packer packer(memory, plan, blockIdx.x);
    uint32_t largest = 0;
    packer.for_each_step([&](uint32_t, const float2(&pairs)[4]) {
        for (const float2 &pair : pairs) largest = max(largest, max(magnitude_bits(pair.x), magnitude_bits(pair.y)));
    });
    largest = packer.agree_on_maximum(largest);
    if (packer.piece) return;
    const ww_packing &packing = plan.packings[packer.side];
    in_scratch<uint32_t>(memory, packing.maxima)[packer.segment * packer.padded_lines + packer.padded_line] = largest;
    if (packer.segment == 0) in_scratch<LineScale>(memory, packing.scales)[packer.padded_line] = {};
}

__global__ void __launch_bounds__(WW_PRODUCT_THREADS)
    split_lines(const __grid_constant__ ww_memory memory, const __grid_constant__ ww_product_plan plan) {
    const Packer packer(memory, plan, gridDim.x - 1 - blockIdx.x); // what was measured last is still in the cache
    const ww_packing &packing = plan.packings[packer.side];
    await_previous_kernel();
    admit_next_kernel();
    uint32_t largest = 0;
    for (uint32_t segment = packer.piece; segment < plan.segments; segment += pieces)
        largest = max(largest,
                      in_scratch<uint32_t>(memory, packing.maxima)[segment * packer.padded_lines + packer.padded_line]);
    largest = packer.agree_on_maximum(largest);

    // The largest value goes to [2^14, 2^15). Float32 cannot hold that scale for the very smallest lines.
    const uint32_t exponent = largest >> 23;
    const bool scalable = exponent > 14 && exponent < 255;
    const float scale = scalable ? __uint_as_float((254 + 14 - exponent) << 23) : 1.0f;

    const uint32_t tile_line = packer.padded_line % WW_TENSOR_TILE;
    uint4 *const to = in_scratch<uint4>(memory, packing.tiles + packer.padded_line / WW_TENSOR_TILE * plan.steps *
                                                                    WW_PACKED_TILE_BYTES) +
                      tile_line * pieces + (packer.piece ^ tile_line % 8);
    int faint = 0; // values whose low part is subnormal, and so may be off by 2^-25 however small they are
    packer.for_each_step([&](uint32_t step, const float2(&pairs)[4]) {
        alignas(16) __half2 high[4], low[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float x = pairs[i].x * scale, y = pairs[i].y * scale;
            high[i] = __floats2half2_rn(x, y);
            low[i] = __floats2half2_rn(x - __low2float(high[i]), y - __high2float(high[i]));
            faint += (pairs[i].x != 0 && fabsf(x) < 0.25f) + (pairs[i].y != 0 && fabsf(y) < 0.25f);
        }
        uint4 *const tile = to + size_t{step} * (WW_PACKED_TILE_BYTES / sizeof(uint4));
        tile[0] = *reinterpret_cast<uint4 *>(high);
        tile[WW_TENSOR_TILE * pieces] = *reinterpret_cast<uint4 *>(low);
    });

    // A faint value moves a sum by at most 2^-25 * 2^15. All together get a sixteenth of the float32 error bound, which
    // is terms * 2^-24. The weight is a power of two, so the additions are exact and their order does not matter.
    LineScale *const line = in_scratch<LineScale>(memory, packing.scales) + packer.padded_line;
    const float weight = 0x1p18f / (1 << (31 - __clz(static_cast<int>(plan.product.terms))));
    if (faint) atomicAdd(&line->doubt, static_cast<float>(faint) * weight);
    if (packer.segment || packer.piece) return;
    line->unscale = scalable ? __uint_as_float((exponent - 14) << 23) : 1.0f;
    if (!scalable) atomicAdd(&line->doubt, largest ? NAN : -INFINITY); // always doubt, or never for a line of zeros
}

} // namespace warpwise

cudaError_t ww_launch_packing(const ww_product_plan *plan, const ww_memory *memory, cudaStream_t stream) {
    const uint32_t tiles = plan->batches * (plan->tensor_tiles[0] + plan->tensor_tiles[1]);
    const cudaLaunchConfig_t config = {tiles * (WW_TENSOR_TILE / WW_PACK_LINES) * plan->segments, WW_PRODUCT_THREADS, 0,
                                       stream};
    const cudaError_t error = launch<ww_product_plan>(warpwise::measure_lines, memory, plan, config);
    return error ? error : launch<ww_product_plan>(warpwise::split_lines, memory, plan, config, true);
}

/* What the matrix product's planner tells its kernels. Strides count floats. */
#ifndef WW_MATMUL_PLAN_H
#define WW_MATMUL_PLAN_H

#include "../plan/plan.h"

#include <stdlib.h>

enum {
    WW_PRODUCT_THREADS = 256,
    WW_TENSOR_TILE = 128, /* lines of each factor in a block of the tensor kernel */
    WW_TENSOR_STEP = 64,  /* terms that the tensor cores add before float32 registers take over */
    WW_PACK_LINES = 32,   /* lines in a block of the packing kernels */
    WW_REPAIR_TILE = 64,
    WW_TWO_LEVEL_SUMS = 16, /* a thread with no more sums has the registers to add each step apart, for less error */
    WW_PACKED_TILE_BYTES = WW_TENSOR_TILE * WW_TENSOR_STEP * 4,
};

/* The plain kernel's tiles: name, rows, columns, terms in a step, and the rows and columns of one thread. */
#define WW_PLAIN_TILES(X)                                                                                              \
    X(WW_TILE_128X128, 128, 128, 16, 8, 8)                                                                             \
    X(WW_TILE_32X128, 32, 128, 32, 8, 4)                                                                               \
    X(WW_TILE_32X32, 32, 32, 64, 4, 4)                                                                                 \
    X(WW_TILE_16X64, 16, 64, 64, 4, 4)                                                                                 \
    X(WW_TILE_8X32, 8, 32, 128, 4, 4)

/* The same for a left factor of one row, and whether the lanes of a warp run along the right factor's terms. */
#define WW_VECTOR_TILES(X)                                                                                             \
    X(WW_BLOCK_DOTS, 1, 1, 2048, true)                                                                                 \
    X(WW_WARP_DOTS, 1, 8, 256, true)                                                                                   \
    X(WW_LANE_DOTS, 1, 32, 64, false)
#define WW_TILE_NAME(name, ...) name,
typedef enum {
    WW_PLAIN_TILES(WW_TILE_NAME) WW_VECTOR_TILES(WW_TILE_NAME) WW_TENSOR_CORES,
    WW_PRODUCT_METHODS
} ww_product_method;

/* The lines of a factor are the left one's rows, or the right one's columns. */
typedef struct {
    int64_t lines, line_stride, term_stride, out_stride;
} ww_factor;

/* Whether a factor's terms lie closer together than its lines. */
WW_INLINE bool ww_runs_along_terms(const ww_factor *factor) {
    return factor->lines == 1 || (factor->term_stride && llabs(factor->term_stride) < llabs(factor->line_stride));
}

typedef struct {
    int64_t extent, stride[WW_OPERANDS];
} ww_batch_axis;

typedef struct {
    ww_factor factors[2];
    int64_t terms;
    int32_t batch_rank;
    ww_batch_axis batch[WW_MAX_RANK - 2];
} ww_product;

/* Where one factor's packing puts things, in bytes from the start of the scratch memory. */
typedef struct {
    size_t maxima, scales, tiles;
} ww_packing;

typedef struct {
    ww_product product;
    ww_product_method method;
    uint32_t batches, splits; /* each split sums its own range of terms, into scratch memory if there are several */
    int64_t split_terms;
    uint32_t tiles[2], items; /* of the plain kernel, which also repairs after the tensor cores */

    uint32_t tensor_tiles[2], tensor_items, steps;
    uint32_t segments, segment_steps; /* the packing kernels cut each line into segments */
    uint32_t multiprocessors;
    ww_packing packings[2];
    size_t doubts, scratch_bytes; /* the splits' partial sums come first */
} ww_product_plan;

#endif

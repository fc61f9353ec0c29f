// A CUDA array is device memory here, row by row with no padding.
#pragma once
#include "cuda/runtime/runtime.h"

typedef struct cudaArray {
    void *data;
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // as given: 0 for a dimension that it lacks
    unsigned flags;
    size_t texel_bytes;
} Array;

// 0 if CUDA has no such format.
uint32_t format_channels(const struct cudaChannelFormatDesc *format);

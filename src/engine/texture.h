// A texture or surface object is the device address of one of these, which the runtime writes there with engine_copy.
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum { TEXEL_SIGNED, TEXEL_UNSIGNED, TEXEL_FLOAT } TexelKind;
typedef enum { EDGE_WRAP, EDGE_CLAMP, EDGE_MIRROR, EDGE_BORDER } EdgeMode;

typedef struct {
    uint64_t address;              // of row-major texels in device memory
    uint32_t width, height, depth; // in texels, each at least 1; layers count as depth
    uint64_t row_pitch;            // bytes; a slice is row_pitch * height
    TexelKind kind;
    uint32_t channels, channel_bits;
    EdgeMode edges[3];
    float border[4];
    bool is_linear_memory; // tex1Dfetch's: outside it reads zero
    bool normalized_coordinates, reads_as_unit_float, interpolates;
} Texture;

// A warp's fetches from one texture, with the fixed-point coordinates and weights of an H100's texture unit.
#pragma once
#include "engine/lanes.h"
#include "engine/texture.h"

enum { CHANNELS = 4, AXES = 3 };

// A channel is a float's bits or an integer.
typedef struct {
    _Alignas(ROW_ALIGNMENT) uint32_t channels[CHANNELS][WARP_SIZE];
} Texels;

typedef struct {
    Warp *warp;
    const Op *op;
    Mask mask;
    Texture texture;
    const char *data; // the first texel on the host, and how many bytes from there are in its allocation
    uint64_t bytes;
} Fetch;

// Only the first `axes` coordinates count. Without a third, the texel is in a layer.
typedef struct {
    const float *coordinates[AXES];
    const uint32_t *layers;
    uint32_t axes;
} TexturePlaces;

// These set the channels that the texture has, and leave the others.
void texture_sample(Texels *to, const Fetch *fetch, const TexturePlaces *places);
// By whole coordinates, with no filter and no address mode: outside the texture it is zero.
void texture_load(Texels *to, const Fetch *fetch, const uint32_t *const indices[AXES]);
// One channel of each of the four texels that filtering would blend.
void texture_gather(Texels *to, const Fetch *fetch, const TexturePlaces *places, uint32_t channel);

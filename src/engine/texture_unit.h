// One lane's fetch from a texture, with the fixed-point coordinates and weights of an H100's texture unit.
#pragma once
#include "engine/lanes.h"
#include "engine/texture.h"

enum { CHANNELS = 4, AXES = 3 };

// A channel is a float's bits or an integer.
typedef struct {
    uint32_t channels[CHANNELS];
} Texel;

typedef struct {
    Warp *warp;
    const Op *op;
    int lane;
    const Texture *texture;
} Fetch;

// Only the first `axes` coordinates count. Without a third, the texel is in `layer`.
typedef struct {
    float coordinates[AXES];
    uint32_t axes, layer;
} TexturePlace;

Texel texture_sample(const Fetch *fetch, const TexturePlace *place);
// One channel of each of the four texels that filtering would blend.
Texel texture_gather(const Fetch *fetch, const TexturePlace *place, uint32_t channel);
// By whole coordinates, with no filter and no address mode: outside the texture it is zero.
Texel texture_load(const Fetch *fetch, const uint32_t index[AXES]);

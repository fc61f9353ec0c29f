#include "engine/texture_unit.h"

#include "base/containers.h"
#include "engine/arithmetic/float_formats.h"

#include <limits.h>

enum { WEIGHT_BITS = 8, WHOLE_WEIGHT = 1 << WEIGHT_BITS, CORNERS = 4, OUTSIDE = -1 };

// ---- Texels. Until the last step, a channel that will read as a unit float is still an integer. ----

static int32_t largest_level(const Texture *texture, uint32_t bits) {
    return (int32_t)((1U << (bits - (texture->kind == TEXEL_SIGNED))) - 1);
}

static bool is_unit_float(const Texture *texture) {
    return texture->reads_as_unit_float && texture->kind != TEXEL_FLOAT && texture->channel_bits < 32;
}

// The border colour is cut to what the format could hold.
static Texel border_texel(const Texture *texture) {
    Texel texel = {0};
    for (uint32_t at = 0; at < texture->channels; at++) {
        float colour = texture->border[at];
        if (is_unit_float(texture)) {
            float unit = texture->kind == TEXEL_SIGNED && colour < 0 ? -saturated(-colour) : saturated(colour);
            texel.channels[at] = (uint32_t)(int32_t)((double)unit * largest_level(texture, texture->channel_bits));
            continue;
        }
        if (texture->kind == TEXEL_FLOAT && texture->channel_bits == 16)
            colour = widen_float(narrow_float(colour, HALF_FORMAT, ROUND_TO_ZERO, false), HALF_FORMAT);
        texel.channels[at] = bits_of_float(colour);
    }
    return texel;
}

static Texel read_texel(const Fetch *fetch, int64_t x, int64_t y, int64_t z) {
    const Texture *texture = fetch->texture;
    if (x == OUTSIDE || y == OUTSIDE || z == OUTSIDE) return border_texel(texture);
    uint32_t bytes = texture->channel_bits / 8, spare = 32 - texture->channel_bits;
    uint64_t offset =
        ((uint64_t)z * texture->height + y) * texture->row_pitch + (uint64_t)x * texture->channels * bytes;
    Texel stored = {0}, texel = {0};
    warp_read_global(fetch->warp, fetch->op, fetch->lane, texture->address + offset, &stored,
                     texture->channels * bytes);
    if (spare == 0) return stored;
    for (uint32_t at = 0; at < texture->channels; at++) {
        uint32_t raised = stored.channels[at * bytes / 4] >> at * bytes % 4 * 8 << spare;
        texel.channels[at] = texture->kind == TEXEL_FLOAT    ? bits_of_float(half_to_float(raised >> 16))
                             : texture->kind == TEXEL_SIGNED ? (uint32_t)((int32_t)raised >> spare)
                                                             : raised >> spare;
    }
    return texel;
}

static uint32_t unit_float(const Texture *texture, int32_t level, uint32_t bits) {
    int32_t largest = largest_level(texture, bits);
    return bits_of_float((float)MAX(level, -largest) / (float)largest);
}

static Texel finished(const Texture *texture, Texel texel) {
    for (uint32_t at = 0; is_unit_float(texture) && at < texture->channels; at++)
        texel.channels[at] = unit_float(texture, (int32_t)texel.channels[at], texture->channel_bits);
    return texel;
}

Texel texture_load(const Fetch *fetch, const uint32_t index[AXES]) {
    const Texture *texture = fetch->texture;
    if (index[0] >= texture->width || index[1] >= texture->height || index[2] >= texture->depth) return (Texel){0};
    return finished(texture, read_texel(fetch, index[0], index[1], index[2]));
}

// ---- Coordinates ----

// Two neighbouring texels, and the weight of the second.
typedef struct {
    int64_t texels[2];
    int32_t weight;
} Span;

static int64_t addressed(int64_t index, int64_t size, EdgeMode edge) {
    if (index >= 0 && index < size) return index;
    if (edge == EDGE_BORDER) return OUTSIDE;
    if (edge == EDGE_CLAMP) return index < 0 ? 0 : size - 1;
    int64_t period = edge == EDGE_MIRROR ? 2 * size : size, phase = (index % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
}

static Span span_of(const Texture *texture, uint32_t axis, float coordinate, bool blends) {
    int64_t size = axis == 0 ? texture->width : axis == 1 ? texture->height : texture->depth;
    EdgeMode edge = texture->edges[axis];
    double position = coordinate == coordinate ? coordinate : 0;
    if (texture->normalized_coordinates) {
        // The hardware keeps 21 bits after the point, and more for the widest textures.
        double steps = size <= 1 << 14 ? 0x1p21 : size <= 1 << 15 ? 0x1p22 : 0x1p23;
        position = floor(MIN(MAX(position, -0x1p22), 0x1p22) * steps) / steps * (double)size;
    } else if (edge != EDGE_BORDER) {
        edge = EDGE_CLAMP;
    }
    position = MIN(MAX(position, -0x1p54), 0x1p54);
    if (!blends) return (Span){{addressed((int64_t)floor(position), size, edge)}, 0};
    int64_t fixed = (int64_t)floor(position * WHOLE_WEIGHT + 0.5) - WHOLE_WEIGHT / 2, first = fixed >> WEIGHT_BITS;
    Span span = {{addressed(first, size, edge), addressed(first + 1, size, edge)},
                 (int32_t)(fixed & (WHOLE_WEIGHT - 1))};
    if (edge == EDGE_CLAMP && span.texels[0] == span.texels[1]) span.weight = 0;
    return span;
}

static void find_spans(Span spans[AXES], const Texture *texture, const TexturePlace *place, bool blends) {
    spans[1] = (Span){0};
    spans[2] = (Span){{MIN(place->layer, texture->depth - 1)}, 0};
    for (uint32_t axis = 0; axis < place->axes; axis++)
        spans[axis] = span_of(texture, axis, place->coordinates[axis], blends);
}

// ---- Filtering ----

typedef struct {
    Texel texels[CORNERS];
    int32_t weights[CORNERS];
} Square;

// Splits the slice's weight along x and then y, so that the parts are whole and still add up.
static void read_square(Square *square, const Fetch *fetch, const Span *spans, int slice, int32_t weight) {
    int32_t right = (weight * spans[0].weight + WHOLE_WEIGHT / 2) >> WEIGHT_BITS, left = weight - right;
    int32_t far_left = (left * spans[1].weight + WHOLE_WEIGHT / 2 - 1) >> WEIGHT_BITS;
    int32_t far_right = (right * spans[1].weight + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    *square = (Square){.weights = {left - far_left, right - far_right, far_left, far_right}};
    for (int corner = 0; corner < CORNERS; corner++)
        if (square->weights[corner])
            square->texels[corner] =
                read_texel(fetch, spans[0].texels[corner % 2], spans[1].texels[corner / 2], spans[2].texels[slice]);
}

// The texels of a square are cut to four bits more than the largest of them has, and the sums of two squares to one
// bit more than the larger could need.
static double blend_floats(const Square *squares, int count, uint32_t channel, int digits) {
    double sums[2] = {0};
    int coarsest = INT_MAX;
    for (int at = 0; at < count; at++) {
        const Square *square = &squares[at];
        uint32_t exponent = 0;
        for (int corner = 0; corner < CORNERS; corner++)
            exponent = MAX(exponent, square->texels[corner].channels[channel] >> 23 & 0xff);
        int shift = digits + 3 - ((int)exponent - 127);
        for (int corner = 0; corner < CORNERS; corner++)
            sums[at] += square->weights[corner] *
                        trunc(float_of_bits(square->texels[corner].channels[channel]) * two_to_the(shift));
        sums[at] *= two_to_the(-shift - WEIGHT_BITS);
        coarsest = MIN(coarsest, shift);
    }
    if (count == 1) return sums[0];
    int shift = coarsest + WEIGHT_BITS + 1;
    return (floor(sums[0] * two_to_the(shift)) + floor(sums[1] * two_to_the(shift))) * two_to_the(-shift);
}

// To the nearest value of the texture's own format, ties away from zero.
static uint32_t rounded_blend(double value, int digits) {
    if (!isfinite(value)) return bits_of_float(canonical((float)value));
    uint64_t unit = (uint64_t)1 << (DBL_MANT_DIG - digits);
    return bits_of_float((float)double_of_bits((bits_of_double(value) + unit / 2) & -unit));
}

static int32_t blend_levels(const Square *squares, int count, uint32_t channel) {
    int32_t sum = 0;
    for (const Square *square = squares; square < squares + count; square++)
        for (int at = 0; at < CORNERS; at++) sum += square->weights[at] * (int32_t)square->texels[at].channels[channel];
    return sum;
}

// Blended levels have 16 bits, whatever the texels have.
static uint32_t blended_level(const Texture *texture, int32_t sum) {
    if (texture->channel_bits == 16) return unit_float(texture, (sum + WHOLE_WEIGHT / 2) >> WEIGHT_BITS, 16);
    int32_t stretch = texture->kind == TEXEL_SIGNED ? ((sum >> 4) * 257 + 1024) >> 11 : (sum + 128) >> 8;
    return unit_float(texture, sum + stretch, 16);
}

static Texel filtered(const Fetch *fetch, const Span *spans) {
    const Texture *texture = fetch->texture;
    int slices = spans[2].weight ? 2 : 1, digits = texture->channel_bits == 16 ? 11 : FLT_MANT_DIG;
    Square squares[2];
    for (int slice = 0; slice < slices; slice++)
        read_square(&squares[slice], fetch, spans, slice, slice ? spans[2].weight : WHOLE_WEIGHT - spans[2].weight);
    Texel texel = {0};
    for (uint32_t channel = 0; channel < texture->channels; channel++)
        texel.channels[channel] = texture->kind == TEXEL_FLOAT
                                      ? rounded_blend(blend_floats(squares, slices, channel, digits), digits)
                                      : blended_level(texture, blend_levels(squares, slices, channel));
    return texel;
}

Texel texture_sample(const Fetch *fetch, const TexturePlace *place) {
    const Texture *texture = fetch->texture;
    bool blends = texture->interpolates && (texture->kind == TEXEL_FLOAT || is_unit_float(texture));
    Span spans[AXES];
    find_spans(spans, texture, place, blends);
    if (blends) return filtered(fetch, spans);
    return finished(texture, read_texel(fetch, spans[0].texels[0], spans[1].texels[0], spans[2].texels[0]));
}

Texel texture_gather(const Fetch *fetch, const TexturePlace *place, uint32_t channel) {
    static const int XS[] = {0, 1, 1, 0}, YS[] = {1, 1, 0, 0};
    const Texture *texture = fetch->texture;
    Span spans[AXES];
    find_spans(spans, texture, place, true);
    Texel gathered;
    for (int at = 0; at < CORNERS; at++) {
        uint32_t value =
            read_texel(fetch, spans[0].texels[XS[at]], spans[1].texels[YS[at]], spans[2].texels[0]).channels[channel];
        gathered.channels[at] = is_unit_float(texture) ? blended_level(texture, (int32_t)value * WHOLE_WEIGHT) : value;
    }
    return gathered;
}

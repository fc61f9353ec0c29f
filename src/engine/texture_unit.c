#include "engine/texture_unit.h"

#include "base/containers.h"
#include "engine/arithmetic/float_formats.h"

enum { WEIGHT_BITS = 8, WHOLE_WEIGHT = 1 << WEIGHT_BITS, CORNERS = 4, OUTSIDE = -1 };

// ---- Texels. Until the last step, a channel that will read as a unit float is still an integer. ----

static int32_t largest_level(const Texture *texture, uint32_t bits) {
    return (int32_t)((1U << (bits - (texture->kind == TEXEL_SIGNED))) - 1);
}

static bool is_unit_float(const Texture *texture) {
    return texture->reads_as_unit_float && texture->kind != TEXEL_FLOAT && texture->channel_bits < 32;
}

// The border colour is cut to what the format could hold.
static uint32_t border_channel(const Texture *texture, uint32_t channel) {
    float colour = texture->border[channel];
    if (is_unit_float(texture)) {
        float unit = texture->kind == TEXEL_SIGNED && colour < 0 ? -saturated(-colour) : saturated(colour);
        return (uint32_t)(int32_t)((double)unit * largest_level(texture, texture->channel_bits));
    }
    if (texture->kind == TEXEL_FLOAT && texture->channel_bits == 16)
        colour = widen_float(narrow_float(colour, HALF_FORMAT, ROUND_TO_ZERO, false), HALF_FORMAT);
    return bits_of_float(colour);
}

// The texels as they are stored, a word to a row.
ALWAYS_INLINE void read_words(Texels *words, const Fetch *fetch, const uint64_t *rows, const int32_t *xs, Mask lanes,
                              uint32_t bytes) {
    uint32_t count = (bytes + 3) / 4;
    memset(words, 0, count * sizeof *words->channels);
    const char *data = fetch->data;
    uint64_t starts = fetch->bytes < bytes ? 0 : fetch->bytes - bytes + 1;
    EACH_ACTIVE_LANE (lane, lanes) {
        uint64_t offset = rows[lane] + (uint64_t)xs[lane] * bytes;
        uint32_t texel[CHANNELS] = {0}, faulty[CHANNELS];
        if (__builtin_expect(offset >= starts, 0))
            warp_read_bytes(fetch->warp, fetch->op, lane, fetch->texture.address + offset, faulty, bytes);
        memcpy(texel, offset < starts ? data + offset : (const char *)faulty, bytes);
        for (uint32_t at = 0; at < count; at++) words->channels[at][lane] = texel[at];
    }
}

// In place: a channel comes from its own row or an earlier one.
static void unpack_channels(Texels *texels, const Texture *texture) {
    uint32_t bits = texture->channel_bits, spare = 32 - bits;
    for (uint32_t channel = texture->channels; spare && channel-- > 0;) {
        uint32_t raised[WARP_SIZE], *to = texels->channels[channel];
        EACH_LANE (lane) raised[lane] = texels->channels[channel * bits / 32][lane] << (spare - channel * bits % 32);
        if (texture->kind == TEXEL_FLOAT)
            EACH_LANE (lane) to[lane] = bits_of_float(widen_float(raised[lane] >> 16, HALF_FORMAT));
        else if (texture->kind == TEXEL_SIGNED)
            EACH_LANE (lane) to[lane] = (uint32_t)((int32_t)raised[lane] >> spare);
        else
            EACH_LANE (lane) to[lane] = raised[lane] >> spare;
    }
}

// Lanes that are not `wanted` get zeros.
static void read_texels(Texels *to, const Fetch *fetch, const int32_t *xs, const int32_t *ys, const int32_t *zs,
                        Mask wanted) {
    const Texture *texture = &fetch->texture;
    uint64_t rows[WARP_SIZE];
    int32_t fills[WARP_SIZE];
    EACH_LANE (lane) {
        rows[lane] = (uint64_t)((uint32_t)zs[lane] * texture->height + (uint32_t)ys[lane]) * texture->row_pitch;
        fills[lane] = (xs[lane] | ys[lane] | zs[lane]) >> 31;
    }
    Mask outside = wanted & mask_of_fills(fills), inside = wanted & ~outside;
    switch (texture->channels * texture->channel_bits / 8) {
    case 1: read_words(to, fetch, rows, xs, inside, 1); break;
    case 2: read_words(to, fetch, rows, xs, inside, 2); break;
    case 4: read_words(to, fetch, rows, xs, inside, 4); break;
    case 8: read_words(to, fetch, rows, xs, inside, 8); break;
    default: read_words(to, fetch, rows, xs, inside, 16);
    }
    unpack_channels(to, texture);
    for (uint32_t channel = 0; outside && channel < texture->channels; channel++) {
        uint32_t colour = border_channel(texture, channel);
        EACH_LANE (lane) to->channels[channel][lane] |= colour & lane_fill(outside, lane);
    }
}

static void make_unit_floats(uint32_t *levels, const Texture *texture, uint32_t bits) {
    int32_t largest = largest_level(texture, bits);
    EACH_LANE (lane) levels[lane] = bits_of_float((float)MAX((int32_t)levels[lane], -largest) / (float)largest);
}

static void read_unfiltered(Texels *to, const Fetch *fetch, const int32_t *const at[AXES], Mask wanted) {
    const Texture *texture = &fetch->texture;
    read_texels(to, fetch, at[0], at[1], at[2], wanted);
    for (uint32_t channel = 0; is_unit_float(texture) && channel < texture->channels; channel++)
        make_unit_floats(to->channels[channel], texture, texture->channel_bits);
}

void texture_load(Texels *to, const Fetch *fetch, const uint32_t *const indices[AXES]) {
    const Texture *texture = &fetch->texture;
    int32_t fills[WARP_SIZE];
    EACH_LANE (lane)
        fills[lane] = -((indices[0][lane] < texture->width) & (indices[1][lane] < texture->height) &
                        (indices[2][lane] < texture->depth));
    read_unfiltered(to, fetch, (const int32_t *const *)indices, fetch->mask & mask_of_fills(fills));
}

// ---- Coordinates ----

// Two neighbouring texels, and the weight of the second.
typedef struct {
    _Alignas(ROW_ALIGNMENT) int32_t texels[2][WARP_SIZE], weights[WARP_SIZE];
} Spans;

// In texels, and at most one outside the texture; or for a mirrored one, outside the texture and its image.
static void find_positions(double *restrict positions, const float *coordinates, double size, bool normalized,
                           EdgeMode edge) {
    double limit = 0x1p22; // so that it fits a word, with the weight's bits
    EACH_LANE (lane) {
        float number = coordinates[lane] == coordinates[lane] ? coordinates[lane] : 0;
        positions[lane] = MIN(MAX(number, (float)-limit), (float)limit);
    }
    double period = edge == EDGE_WRAP ? 1 : edge == EDGE_MIRROR ? 2 : 0;
    if (normalized) {
        // The hardware keeps 21 bits after the point, and more for the widest textures.
        double steps = size <= 1 << 14 ? 0x1p21 : size <= 1 << 15 ? 0x1p22 : 0x1p23;
        double step = size / steps, frequency = period ? 1 / period : 0;
        EACH_LANE (lane)
            positions[lane] =
                (floor(positions[lane] * steps) - floor(positions[lane] * frequency) * period * steps) * step;
    }
    double most = MIN(MAX(period, 1) * size + 1, limit);
    EACH_LANE (lane) positions[lane] = MIN(MAX(positions[lane], -1), most);
}

static void apply_edge(int32_t *texels, int32_t size, EdgeMode edge) {
    if (edge == EDGE_WRAP)
        EACH_LANE (lane) texels[lane] += (texels[lane] < 0 ? size : 0) - (texels[lane] >= size ? size : 0);
    else if (edge == EDGE_MIRROR)
        EACH_LANE (lane) texels[lane] = texels[lane] < size ? texels[lane] : 2 * size - 1 - texels[lane];
    if (edge == EDGE_BORDER)
        EACH_LANE (lane) texels[lane] = (uint32_t)texels[lane] < (uint32_t)size ? texels[lane] : OUTSIDE;
    else
        EACH_LANE (lane) texels[lane] = MIN(MAX(texels[lane], 0), size - 1);
}

static void find_span(Spans *spans, const Texture *texture, uint32_t axis, const float *coordinates, bool blends) {
    int32_t size = (int32_t)(axis == 0 ? texture->width : axis == 1 ? texture->height : texture->depth);
    EdgeMode edge = texture->edges[axis];
    if (!texture->normalized_coordinates && edge != EDGE_BORDER) edge = EDGE_CLAMP;
    _Alignas(ROW_ALIGNMENT) double positions[WARP_SIZE];
    find_positions(positions, coordinates, size, texture->normalized_coordinates, edge);
    if (!blends) {
        EACH_LANE (lane) spans->texels[0][lane] = (int32_t)floor(positions[lane]);
        apply_edge(spans->texels[0], size, edge);
        return;
    }
    EACH_LANE (lane) {
        int32_t fixed = (int32_t)floor(positions[lane] * WHOLE_WEIGHT + 0.5) - WHOLE_WEIGHT / 2;
        spans->texels[0][lane] = fixed >> WEIGHT_BITS;
        spans->texels[1][lane] = (fixed >> WEIGHT_BITS) + 1;
        spans->weights[lane] = fixed & (WHOLE_WEIGHT - 1);
    }
    for (int side = 0; side < 2; side++) apply_edge(spans->texels[side], size, edge);
    if (edge == EDGE_CLAMP)
        EACH_LANE (lane) spans->weights[lane] &= -(spans->texels[0][lane] != spans->texels[1][lane]);
}

static void find_spans(Spans spans[AXES], const Texture *texture, const TexturePlaces *places, bool blends) {
    for (uint32_t axis = 0; axis < places->axes; axis++)
        find_span(&spans[axis], texture, axis, places->coordinates[axis], blends);
    if (places->axes < 2) spans[1] = (Spans){0};
    if (places->axes == AXES) return;
    EACH_LANE (lane) {
        spans[2].texels[0][lane] = (int32_t)MIN(places->layers[lane], texture->depth - 1);
        spans[2].weights[lane] = 0;
    }
}

// ---- Filtering ----

typedef struct {
    Texels corners[CORNERS];
    int32_t weights[CORNERS][WARP_SIZE];
} Squares;

// Splits the slice's weight along x and then y, so that the parts are whole and still add up.
static void read_squares(Squares *restrict squares, const Fetch *fetch, const Spans *spans, int slice) {
    EACH_LANE (lane) {
        int32_t weight = slice ? spans[2].weights[lane] : WHOLE_WEIGHT - spans[2].weights[lane];
        int32_t right = (weight * spans[0].weights[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS, left = weight - right;
        squares->weights[2][lane] = (left * spans[1].weights[lane] + WHOLE_WEIGHT / 2 - 1) >> WEIGHT_BITS;
        squares->weights[3][lane] = (right * spans[1].weights[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
        squares->weights[0][lane] = left - squares->weights[2][lane];
        squares->weights[1][lane] = right - squares->weights[3][lane];
    }
    for (int corner = 0; corner < CORNERS; corner++) {
        int32_t fills[WARP_SIZE];
        EACH_LANE (lane) fills[lane] = -(squares->weights[corner][lane] != 0);
        read_texels(&squares->corners[corner], fetch, spans[0].texels[corner % 2], spans[1].texels[corner / 2],
                    spans[2].texels[slice], fetch->mask & mask_of_fills(fills));
    }
}

// A square's texels are first cut to four bits more than the largest of them has, after `shifts` binary places.
static void add_square(double *restrict sums, int32_t *restrict shifts, const Squares *squares, uint32_t channel,
                       int digits) {
    EACH_LANE (lane) {
        uint32_t largest = 0;
        for (int corner = 0; corner < CORNERS; corner++)
            largest = MAX(largest, squares->corners[corner].channels[channel][lane] & FLOAT_INFINITY);
        int32_t shift = shifts[lane] = digits + 3 - ((int32_t)(largest >> 23) - 127);
        double sum = 0;
        for (int corner = 0; corner < CORNERS; corner++)
            sum += squares->weights[corner][lane] *
                   trunc(float_of_bits(squares->corners[corner].channels[channel][lane]) * two_to_the(shift));
        sums[lane] = sum * two_to_the(-shift - WEIGHT_BITS);
    }
}

// The result is the nearest value of the texture's own format, ties away from zero.
static void blend_floats(uint32_t *restrict to, const Squares *squares, int slices, uint32_t channel, int digits) {
    _Alignas(ROW_ALIGNMENT) double sums[2][WARP_SIZE];
    _Alignas(ROW_ALIGNMENT) int32_t shifts[2][WARP_SIZE];
    add_square(sums[0], shifts[0], &squares[0], channel, digits);
    if (slices == 2) { // their sums are cut to one bit more than the larger has
        add_square(sums[1], shifts[1], &squares[1], channel, digits);
        EACH_LANE (lane) {
            int32_t shift = MIN(shifts[0][lane], shifts[1][lane]) + WEIGHT_BITS + 1;
            double up = two_to_the(shift);
            sums[0][lane] = (floor(sums[0][lane] * up) + floor(sums[1][lane] * up)) * two_to_the(-shift);
        }
    }
    uint64_t unit = (uint64_t)1 << (DBL_MANT_DIG - digits);
    EACH_LANE (lane) {
        double sum = sums[0][lane], rounded = double_of_bits((bits_of_double(sum) + unit / 2) & -unit);
        to[lane] = bits_of_float(canonical((float)(sum == sum ? rounded : sum)));
    }
}

// From levels times weights. The result has 16 bits, whatever the texels have.
static void finish_levels(uint32_t *sums, const Texture *texture) {
    int32_t *levels = (int32_t *)sums;
    if (texture->channel_bits == 16)
        EACH_LANE (lane) levels[lane] = (levels[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    else if (texture->kind == TEXEL_SIGNED)
        EACH_LANE (lane) levels[lane] += ((levels[lane] >> 4) * 257 + 1024) >> 11;
    else
        EACH_LANE (lane) levels[lane] += (levels[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    make_unit_floats(sums, texture, 16);
}

static void blend_levels(uint32_t *restrict to, const Squares *squares, int slices, uint32_t channel) {
    EACH_LANE (lane) to[lane] = 0;
    for (const Squares *square = squares; square < squares + slices; square++)
        for (int corner = 0; corner < CORNERS; corner++)
            EACH_LANE (lane)
                to[lane] += (uint32_t)square->weights[corner][lane] * square->corners[corner].channels[channel][lane];
}

void texture_sample(Texels *to, const Fetch *fetch, const TexturePlaces *places) {
    const Texture *texture = &fetch->texture;
    bool blends = texture->interpolates && (texture->kind == TEXEL_FLOAT || is_unit_float(texture));
    Spans spans[AXES];
    find_spans(spans, texture, places, blends);
    if (!blends) {
        read_unfiltered(to, fetch, (const int32_t *[]){spans[0].texels[0], spans[1].texels[0], spans[2].texels[0]},
                        fetch->mask);
        return;
    }
    int slices = places->axes == AXES ? 2 : 1;
    Squares squares[2];
    for (int slice = 0; slice < slices; slice++) read_squares(&squares[slice], fetch, spans, slice);
    for (uint32_t channel = 0; channel < texture->channels; channel++) {
        if (texture->kind == TEXEL_FLOAT) {
            int digits = texture->channel_bits == 16 ? HALF_FORMAT.fraction_bits + 1 : FLT_MANT_DIG;
            blend_floats(to->channels[channel], squares, slices, channel, digits);
        } else {
            blend_levels(to->channels[channel], squares, slices, channel);
            finish_levels(to->channels[channel], texture);
        }
    }
}

void texture_gather(Texels *to, const Fetch *fetch, const TexturePlaces *places, uint32_t channel) {
    static const int XS[] = {0, 1, 1, 0}, YS[] = {1, 1, 0, 0};
    const Texture *texture = &fetch->texture;
    Spans spans[AXES];
    find_spans(spans, texture, places, true);
    for (int corner = 0; channel < texture->channels && corner < CORNERS; corner++) {
        Texels texels;
        read_texels(&texels, fetch, spans[0].texels[XS[corner]], spans[1].texels[YS[corner]], spans[2].texels[0],
                    fetch->mask);
        uint32_t weight = is_unit_float(texture) ? WHOLE_WEIGHT : 1;
        EACH_LANE (lane) to->channels[corner][lane] = texels.channels[channel][lane] * weight;
        if (is_unit_float(texture)) finish_levels(to->channels[corner], texture);
    }
}

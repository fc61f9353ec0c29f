// The texture and surface instructions. Their accesses are checked for faults, but are not counted.
#include "base/containers.h"
#include "engine/arithmetic/arithmetic.h"
#include "engine/dependence.h"
#include "engine/memory/access.h"
#include "engine/texture_unit.h"

// An op's sources are the object, the layer if there is one, the coordinates, and then whatever it stores.
typedef struct {
    uint32_t axes; // a cube's direction has three
    bool is_layered, is_cube;
    bool by_index;          // the coordinates are integers
    int gathered;           // tld4's channel, or -1
    uint32_t halves;        // how many f16 results go in a register; 0 for other types
    uint32_t element_bytes; // of a surface access
    enum { OUTSIDE_TRAPS, OUTSIDE_CLAMPS, OUTSIDE_IS_ZERO } outside;
} ImageAccess;

// ---- Running ----

static Mask same_lane(const Op *op, uint32_t result, uint32_t lane, uint32_t source) {
    (void)op, (void)result, (void)source;
    return LANE_BIT[lane];
}

static bool is_sound(const Texture *texture) {
    uint32_t bits = texture->channel_bits, channels = texture->channels, most = 1 << 30;
    return texture->width - 1 < most && texture->height - 1 < most && texture->depth - 1 < most &&
           (channels == 1 || channels == 2 || channels == 4) && (bits == 8 || bits == 16 || bits == 32);
}

// The object may be any address at all. One that describes no texture reads as an empty texture.
static void open_object(Fetch *fetch, uint64_t address) {
    Texture *texture = &fetch->texture;
    warp_read_bytes(fetch->warp, fetch->op, __builtin_ctz(fetch->mask), address, texture, sizeof *texture);
    unsigned char *flags = (unsigned char *)texture;
    for (size_t at = offsetof(Texture, is_linear_memory); at < sizeof *texture; at++) flags[at] = flags[at] != 0;
    Region region;
    if (!is_sound(texture)) {
        *texture = (Texture){0};
    } else if (locate(fetch->warp, texture->address, PTX_GLOBAL, OP_LOAD, &region) && region.store.data &&
               !region.allocation->info.freed && texture->address - region.address < region.bytes) {
        fetch->data = (const char *)region.store.data + (texture->address - region.address);
        fetch->bytes = region.bytes - (texture->address - region.address);
    }
}

// Serves the lanes of each object in turn.
static const Op *run_by_object(Warp *warp, const Op *op, Mask mask, void (*serve)(Fetch *fetch)) {
    const uint64_t *objects = row(warp, op->detail->slots[op->detail->result_count]);
    if (is_tainted(warp)) trace_taint(warp, op, mask, mask, same_lane);
    while (mask) {
        uint64_t object = objects[__builtin_ctz(mask)];
        int64_t fills[WARP_SIZE];
        EACH_LANE (lane) fills[lane] = -(int64_t)(objects[lane] == object);
        Fetch fetch = {.warp = warp, .op = op, .mask = mask & mask_of_wide_fills(fills)};
        mask &= ~fetch.mask;
        open_object(&fetch, object);
        serve(&fetch);
    }
    return op + 1;
}

static const _Alignas(ROW_ALIGNMENT) uint32_t ZEROS[WARP_SIZE];

// The layer, if there is one, takes the last axis. Returns the sources that follow.
static const Slot *find_coordinates(const Fetch *fetch, const uint32_t *rows[AXES], const uint32_t **layers) {
    const ImageAccess *access = fetch->op->data;
    const Slot *sources = fetch->op->detail->slots + fetch->op->detail->result_count + 1;
    rows[1] = ZEROS;
    rows[2] = *layers = access->is_layered ? row(fetch->warp, *sources++) : ZEROS;
    for (uint32_t axis = 0; axis < access->axes; axis++) rows[axis] = row(fetch->warp, *sources++);
    return sources;
}

typedef struct {
    float coordinates[2][WARP_SIZE];
    uint32_t layers[WARP_SIZE];
} CubePlaces;

// A direction's largest component picks the face, and the other two are the place on it.
static void place_on_cubes(CubePlaces *to, const TexturePlaces *directions, uint32_t cubes) {
    EACH_LANE (lane) {
        float x = directions->coordinates[0][lane], y = directions->coordinates[1][lane],
              z = directions->coordinates[2][lane];
        float scale = 1 / float_max(float_max(fabsf(x), fabsf(y)), fabsf(z));
        x *= scale, y *= scale, z *= scale;
        float flat = float_max(fabsf(x), fabsf(y));
        uint32_t face = fabsf(z) >= flat ? 4 + (z < 0) : fabsf(y) == flat ? 2 + (y < 0) : x < 0;
        const float offsets[2][6] = {{-z, z, x, x, x, -x}, {-y, -y, z, -z, -y, -y}};
        for (int axis = 0; axis < 2; axis++) // the sum rounds as the hardware's fixed point does
            to->coordinates[axis][lane] = isnan(offsets[axis][face]) ? 0.5F : offsets[axis][face] / 2 + 1.5F - 1;
        to->layers[lane] = 6 * MIN(directions->layers[lane], cubes - 1) + face;
    }
}

static void fetch_texels(Texels *texels, Fetch *fetch) {
    const ImageAccess *access = fetch->op->data;
    const uint32_t *rows[AXES];
    TexturePlaces places = {.axes = access->axes};
    find_coordinates(fetch, rows, &places.layers);
    for (int axis = 0; axis < AXES; axis++) places.coordinates[axis] = (const float *)rows[axis];
    CubePlaces faces;
    if (access->is_cube) {
        place_on_cubes(&faces, &places, fetch->texture.depth / 6);
        places = (TexturePlaces){{faces.coordinates[0], faces.coordinates[1]}, faces.layers, 2};
        fetch->texture.normalized_coordinates = true;
    } else if (access->axes == 1 && !access->is_layered) { // a plain row is a 2D texture, read along its upper edge
        places.axes = 2;
    }
    if (access->by_index)
        texture_load(texels, fetch, rows);
    else if (access->gathered >= 0)
        texture_gather(texels, fetch, &places, (uint32_t)access->gathered);
    else
        texture_sample(texels, fetch, &places);
}

static void serve_fetch(Fetch *fetch) {
    uint32_t halves = ((const ImageAccess *)fetch->op->data)->halves;
    Texels texels;
    for (int channel = 0; channel < CHANNELS; channel++) copy_row(texels.channels[channel], ZEROS, sizeof(uint32_t));
    if (fetch->texture.channels) fetch_texels(&texels, fetch);
    for (uint32_t channel = 0; halves && channel < CHANNELS; channel++)
        EACH_LANE (lane) {
            uint32_t half = float_to_half(float_of_bits(texels.channels[channel][lane]));
            uint32_t *word = &texels.channels[channel / halves][lane];
            *word = channel % halves ? *word | half << 16 : half;
        }
    for (uint32_t at = 0; at < fetch->op->detail->result_count; at++)
        blend_row(row(fetch->warp, fetch->op->slots[at]), texels.channels[at], sizeof(uint32_t), fetch->mask);
}

// Mode is the axis.
static void serve_query(Fetch *fetch) {
    const Texture *texture = &fetch->texture;
    const uint32_t sizes[AXES] = {texture->width, texture->height, texture->depth > 1 ? texture->depth : 0};
    EACH_ACTIVE_LANE (lane, fetch->mask)
        ((uint32_t *)row(fetch->warp, fetch->op->slots[0]))[lane] = sizes[fetch->op->mode];
}

// False if the access does nothing. One that would trap is sent outside the allocation, where it is reported.
static bool find_on_surface(const Fetch *fetch, const uint32_t *const rows[AXES], uint32_t lane, uint32_t bytes,
                            uint64_t *address) {
    const ImageAccess *access = fetch->op->data;
    const Texture *texture = &fetch->texture;
    int64_t row_bytes = (int64_t)texture->width * texture->channels * texture->channel_bits / 8;
    const int64_t last[AXES] = {row_bytes - bytes, texture->height - 1, texture->depth - 1};
    const uint64_t steps[AXES] = {1, texture->row_pitch, texture->row_pitch * texture->height};
    uint64_t offset = 0, end = steps[2] * texture->depth;
    bool is_outside = false;
    for (int axis = 0; axis < AXES; axis++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the caller gives a row for every axis
        int64_t at = (int32_t)rows[axis][lane];
        if (access->outside == OUTSIDE_CLAMPS) at = MAX(MIN(at, last[axis]), 0);
        is_outside |= at < 0 || at > last[axis];
        offset += (uint64_t)at * steps[axis];
    }
    *address = texture->address + (is_outside && offset < end ? end : offset);
    return texture->channels && (!is_outside || access->outside == OUTSIDE_TRAPS);
}

// Mode is the number of elements.
static void serve_surface(Fetch *fetch) {
    const Op *op = fetch->op;
    const uint32_t *rows[AXES], *layers;
    uint32_t size = ((const ImageAccess *)op->data)->element_bytes, lane_bytes = MAX(size, 4), bytes = op->mode * size;
    bool loads = op->detail->result_count;
    const Slot *values = find_coordinates(fetch, rows, &layers);
    if (loads) values = op->slots;
    EACH_ACTIVE_LANE (lane, fetch->mask) {
        uint64_t address;
        bool happens = find_on_surface(fetch, rows, lane, bytes, &address);
        char elements[CHANNELS * sizeof(uint64_t)] = {0};
        if (happens && loads) warp_read_bytes(fetch->warp, op, lane, address, elements, bytes);
        for (uint32_t at = 0; at < op->mode; at++) {
            char *held = (char *)row(fetch->warp, values[at]) + lane * lane_bytes, *element = elements + at * size;
            memcpy(loads ? held : element, loads ? element : held, size);
        }
        if (happens && !loads) warp_write_bytes(fetch->warp, op, lane, address, elements, bytes);
    }
}

static const Op *run_fetch(Warp *warp, const Op *op, Mask mask) { return run_by_object(warp, op, mask, serve_fetch); }
static const Op *run_query(Warp *warp, const Op *op, Mask mask) { return run_by_object(warp, op, mask, serve_query); }
static const Op *run_surface(Warp *warp, const Op *op, Mask mask) {
    return run_by_object(warp, op, mask, serve_surface);
}

// ---- Lowering ----

typedef struct {
    Value values[CHANNELS + 2 + AXES];
    uint32_t count;
} Values;

static ImageAccess *take_geometry(Lowering *lowering) {
    static const uint32_t AXES_OF[] = {1, 2, 3, 1, 2, 3, 3};
    enum { FIRST_LAYERED = 3, CUBE = 5, CUBES };
    int choice = take_one_of(lowering, "1d 2d 3d a1d a2d cube acube");
    if (choice < 0) refuse(lowering, NULL);
    ImageAccess *access = ARENA_NEW(kernel_arena(lowering), ImageAccess, 1);
    *access = (ImageAccess){.axes = AXES_OF[MAX(choice, 0)],
                            .is_layered = choice >= FIRST_LAYERED && choice != CUBE,
                            .is_cube = choice >= CUBE,
                            .gathered = -1};
    return access;
}

static void add_object(Lowering *lowering, Values *list, const PtxOperand *brackets) {
    const PtxOperand *object = item(lowering, brackets, 0);
    if (object->kind != PTX_REGISTER) refuse(lowering, "texture and surface references are not supported; objects are");
    list->values[list->count++] = source(lowering, object, PTX_U64);
}

static void add_place(Lowering *lowering, Values *list, const PtxOperand *brackets, const ImageAccess *access) {
    add_object(lowering, list, brackets);
    const PtxOperand *vector = item(lowering, brackets, 1);
    for (uint32_t at = 0; at < access->is_layered + access->axes; at++) {
        PtxType type = access->by_index || at < access->is_layered ? PTX_S32 : PTX_F32;
        list->values[list->count++] = source(lowering, item(lowering, vector, at), type);
    }
}

static void add_results(Lowering *lowering, Values *list, uint32_t count, PtxType type) {
    const PtxOperand *vector = operand(lowering, 0);
    if (vector->kind == PTX_PAIR) refuse(lowering, "sparse textures are not supported");
    for (uint32_t at = 0; at < count; at++)
        list->values[list->count++] = result(lowering, item(lowering, vector, at), type);
}

static void emit_image_op(Lowering *lowering, Handler *run, const Values *list, uint32_t results, uint32_t mode,
                          const ImageAccess *access) {
    emit(lowering, (OpSpec){.run = run,
                            .values = list->values,
                            .result_count = results,
                            .source_count = list->count - results,
                            .mode = mode,
                            .data = access,
                            .flow = FLOW_OWN});
}

static void lower_fetch(Lowering *lowering) {
    ImageAccess *access = take_geometry(lowering);
    if (has_opcode(lowering, "tld4") && (access->gathered = take_one_of(lowering, "r g b a")) < 0)
        refuse(lowering, NULL);
    // A texture has only one level, so the operands that choose among levels change nothing.
    int level_operands = take_one_of(lowering, "base level grad");
    for (int at = 0; at < level_operands; at++) operand(lowering, 2 + at);
    PtxType type = take_type(lowering);
    access->by_index = take_type(lowering) == PTX_S32;
    access->halves = type == PTX_F16 ? 1 : type == PTX_F16X2 ? 2 : 0;
    uint32_t count = type == PTX_F16X2 ? 2 : CHANNELS;
    if (!take(lowering, count == 2 ? "v2" : "v4") || row_kind(type) != ROW_32) refuse(lowering, NULL);
    Values list = {0};
    add_results(lowering, &list, count, type);
    add_place(lowering, &list, operand(lowering, 1), access);
    emit_image_op(lowering, run_fetch, &list, count, 0, access);
}

static void lower_query(Lowering *lowering) {
    int axis = take_one_of(lowering, "width height depth");
    if (axis < 0 || !take(lowering, "b32")) refuse(lowering, "only width, height and depth can be asked for");
    Values list = {0};
    add_results(lowering, &list, 1, PTX_B32);
    add_object(lowering, &list, operand(lowering, 1));
    emit_image_op(lowering, run_query, &list, 1, MAX(axis, 0), NULL);
}

static void lower_surface(Lowering *lowering) {
    if (!take(lowering, "b")) refuse(lowering, "only unformatted (.b) surface accesses are supported");
    ImageAccess *access = take_geometry(lowering);
    take_one_of(lowering, "ca cg cs cv wb wt");
    int outside = take_one_of(lowering, "trap clamp zero");
    uint32_t count = 1U << (take_one_of(lowering, "v2 v4") + 1);
    PtxType type = take_type(lowering);
    if (!is_integer(type) || access->is_cube) refuse(lowering, NULL);
    access->by_index = true;
    access->outside = MAX(outside, OUTSIDE_TRAPS);
    access->element_bytes = ptx_type_bits(type) / 8;
    bool loads = has_opcode(lowering, "suld");
    Values list = {0};
    if (loads) add_results(lowering, &list, count, type);
    add_place(lowering, &list, operand(lowering, loads), access);
    for (uint32_t at = 0; !loads && at < count; at++)
        list.values[list.count++] = source(lowering, item(lowering, operand(lowering, 1), at), type);
    emit_image_op(lowering, run_surface, &list, loads ? count : 0, count, access);
}

const InstructionRule texture_rules[] = {
    {"tex", lower_fetch},    {"tld4", lower_fetch},   {"txq", lower_query}, {"suq", lower_query},
    {"suld", lower_surface}, {"sust", lower_surface}, {NULL, NULL},
};

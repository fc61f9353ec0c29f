// The texture and surface instructions. Their accesses are checked for faults, but are not counted.
#include "base/containers.h"
#include "engine/arithmetic/arithmetic.h"
#include "engine/dependence.h"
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

// For a lane's work: its sources after the object, and its results.
typedef void LaneRule(const Fetch *fetch, const Slot *sources, uint64_t results[CHANNELS]);

static bool is_sound(const Texture *texture) {
    uint32_t bits = texture->channel_bits;
    return texture->width && texture->height && texture->depth && texture->channels - 1 < CHANNELS &&
           (bits == 8 || bits == 16 || bits == 32);
}

// The object may be any address at all, so a flag may hold any byte.
static bool read_object(Fetch *fetch, Texture *texture, uint64_t address) {
    warp_read_global(fetch->warp, fetch->op, fetch->lane, address, texture, sizeof *texture);
    unsigned char *bytes = (unsigned char *)texture;
    for (size_t at = offsetof(Texture, is_linear_memory); at < sizeof *texture; at++) bytes[at] = bytes[at] != 0;
    return is_sound(texture);
}

ALWAYS_INLINE const Op *run_lanes(Warp *warp, const Op *op, Mask mask, LaneRule *rule, bool has_wide_results) {
    const Slot *slots = op->detail->slots, *sources = slots + op->detail->result_count;
    const uint64_t *objects = row(warp, sources[0]);
    uint64_t object = ~objects[__builtin_ctz(mask)];
    Texture texture;
    bool is_usable = false;
    if (is_tainted(warp)) trace_taint(warp, op, mask, mask, same_lane);
    EACH_ACTIVE_LANE (lane, mask) {
        Fetch fetch = {warp, op, (int)lane, &texture};
        if (objects[lane] != object) is_usable = read_object(&fetch, &texture, object = objects[lane]);
        uint64_t results[CHANNELS] = {0};
        if (is_usable) rule(&fetch, sources + 1, results);
        for (uint32_t at = 0; at < op->detail->result_count; at++)
            if (has_wide_results)
                ((uint64_t *)row(warp, slots[at]))[lane] = results[at];
            else
                ((uint32_t *)row(warp, slots[at]))[lane] = (uint32_t)results[at];
    }
    return op + 1;
}

static uint32_t lane_word(const Fetch *fetch, Slot slot) {
    return ((const uint32_t *)row(fetch->warp, slot))[fetch->lane];
}

// Returns the sources that follow. The layer, if there is one, takes the last axis.
static const Slot *read_coordinates(const Fetch *fetch, const Slot *sources, uint32_t index[AXES], uint32_t *layer) {
    const ImageAccess *access = fetch->op->data;
    *layer = access->is_layered ? lane_word(fetch, *sources++) : 0;
    index[1] = 0;
    index[2] = *layer;
    for (uint32_t axis = 0; axis < access->axes; axis++) index[axis] = lane_word(fetch, *sources++);
    return sources;
}

// A direction's largest component picks the face, and the other two are the place on it.
static TexturePlace place_on_cube(const TexturePlace *direction, uint32_t cubes) {
    const float *given = direction->coordinates;
    float scale = 1 / fmaxf(fmaxf(fabsf(given[0]), fabsf(given[1])), fabsf(given[2]));
    float x = given[0] * scale, y = given[1] * scale, z = given[2] * scale, flat = fmaxf(fabsf(x), fabsf(y));
    uint32_t axis = fabsf(z) >= flat ? 2 : fabsf(y) == flat;
    uint32_t face = 2 * axis + (given[axis] * scale < 0);
    const float offsets[2][6] = {{-z, z, x, x, x, -x}, {-y, -y, z, -z, -y, -y}};
    TexturePlace place = {.axes = 2, .layer = 6 * MIN(direction->layer, cubes - 1) + face};
    for (int at = 0; at < 2; at++)
        place.coordinates[at] = isnan(offsets[at][face]) ? 0.5F : offsets[at][face] / 2 + 1.5F - 1;
    return place;
}

static void fetch_lane(const Fetch *fetch, const Slot *sources, uint64_t results[CHANNELS]) {
    const ImageAccess *access = fetch->op->data;
    uint32_t index[AXES];
    TexturePlace place = {.axes = access->axes};
    read_coordinates(fetch, sources, index, &place.layer);
    memcpy(place.coordinates, index, sizeof index);
    Texture face;
    Fetch adjusted = *fetch;
    if (access->is_cube) {
        face = *fetch->texture;
        face.normalized_coordinates = true;
        adjusted.texture = &face;
        place = place_on_cube(&place, face.depth / 6);
    } else if (access->axes == 1 && !access->is_layered) { // a plain row is a 2D texture, read along its upper edge
        place.axes = 2;
    }
    Texel texel = access->by_index        ? texture_load(&adjusted, index)
                  : access->gathered >= 0 ? texture_gather(&adjusted, &place, (uint32_t)access->gathered)
                                          : texture_sample(&adjusted, &place);
    for (uint32_t at = 0; at < CHANNELS; at++)
        if (access->halves)
            results[at / access->halves] |= (uint64_t)float_to_half(float_of_bits(texel.channels[at]))
                                            << at % access->halves * 16;
        else
            results[at] = texel.channels[at];
}

static const Op *run_fetch(Warp *warp, const Op *op, Mask mask) { return run_lanes(warp, op, mask, fetch_lane, false); }

// Mode is the axis.
static void query_lane(const Fetch *fetch, const Slot *sources, uint64_t results[CHANNELS]) {
    (void)sources;
    const Texture *texture = fetch->texture;
    results[0] =
        (uint32_t[]){texture->width, texture->height, texture->depth > 1 ? texture->depth : 0}[fetch->op->mode];
}

static const Op *run_query(Warp *warp, const Op *op, Mask mask) { return run_lanes(warp, op, mask, query_lane, false); }

// False if the access does nothing. One that would trap is sent outside the allocation, where it is reported.
static bool find_on_surface(const Fetch *fetch, const uint32_t index[AXES], uint32_t bytes, uint64_t *address) {
    const ImageAccess *access = fetch->op->data;
    const Texture *texture = fetch->texture;
    int64_t row_bytes = (int64_t)texture->width * texture->channels * texture->channel_bits / 8;
    const int64_t last[AXES] = {row_bytes - bytes, texture->height - 1, texture->depth - 1};
    const uint64_t steps[AXES] = {1, texture->row_pitch, texture->row_pitch * texture->height};
    uint64_t offset = 0, end = steps[2] * texture->depth;
    bool is_outside = false;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t at = (int32_t)index[axis];
        if (access->outside == OUTSIDE_CLAMPS) at = MAX(MIN(at, last[axis]), 0);
        is_outside |= at < 0 || at > last[axis];
        offset += (uint64_t)at * steps[axis];
    }
    *address = texture->address + (is_outside && offset < end ? end : offset);
    return !is_outside || access->outside == OUTSIDE_TRAPS;
}

// Mode is the number of elements.
static void surface_lane(const Fetch *fetch, const Slot *sources, uint64_t results[CHANNELS]) {
    const ImageAccess *access = fetch->op->data;
    uint32_t index[AXES], layer, count = fetch->op->mode, size = access->element_bytes;
    const Slot *stored = read_coordinates(fetch, sources, index, &layer);
    uint64_t address;
    if (!find_on_surface(fetch, index, count * size, &address)) return;
    unsigned char bytes[CHANNELS * sizeof(uint64_t)] = {0};
    if (fetch->op->detail->result_count) {
        warp_read_global(fetch->warp, fetch->op, fetch->lane, address, bytes, count * size);
        for (uint32_t at = 0; at < count; at++) memcpy(&results[at], bytes + at * size, size);
        return;
    }
    for (uint32_t at = 0; at < count; at++)
        memcpy(bytes + at * size, (const char *)row(fetch->warp, stored[at]) + fetch->lane * MAX(size, 4), size);
    warp_write_global(fetch->warp, fetch->op, fetch->lane, address, bytes, count * size);
}

static const Op *run_surface(Warp *warp, const Op *op, Mask mask) {
    return run_lanes(warp, op, mask, surface_lane, ((const ImageAccess *)op->data)->element_bytes == sizeof(uint64_t));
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

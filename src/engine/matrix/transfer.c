// wmma.load and wmma.store, as the accesses that ptxas makes of them.
#include "base/containers.h"
#include "engine/lanes.h"
#include "engine/matrix/rows.h"

// Memory holds the matrix as runs of adjacent elements, `stride` elements apart.
typedef struct {
    uint32_t run[WARP_SIZE], byte[WARP_SIZE];
} LanePlaces;

// Sources: base, stride, and the lane number, which stands for the places. Mode is an element's bits.
#define PLACE_LANES(name, Lane)                                                                                        \
    static const Op *name(Warp *warp, const Op *op, Mask mask) {                                                       \
        const LanePlaces *places = op->data;                                                                           \
        const Lane *base = row(warp, op->slots[1]);                                                                    \
        const uint32_t *stride = row(warp, op->slots[2]);                                                              \
        Lane addresses[WARP_SIZE];                                                                                     \
        EACH_LANE (lane)                                                                                               \
            addresses[lane] =                                                                                          \
                base[lane] + (Lane)(places->run[lane] * op->mode) * stride[lane] / 8 + places->byte[lane];             \
        commit(warp, op, op->slots[0], addresses, sizeof(Lane), mask);                                                 \
        return op + 1;                                                                                                 \
    }

PLACE_LANES(place_lanes_32, uint32_t)
PLACE_LANES(place_lanes_64, uint64_t)

static const Op *pack_bytes(Warp *warp, const Op *op, Mask mask) {
    uint32_t words[WARP_SIZE] = {0};
    for (int byte = 0; byte < 4; byte++)
        EACH_LANE (lane) words[lane] |= ((const uint32_t *)row(warp, op->slots[1 + byte]))[lane] << 8 * byte;
    commit(warp, op, op->slots[0], words, sizeof(uint32_t), mask);
    return op + 1;
}

enum { MAX_RUNS = 32 };

typedef struct {
    Lowering *lowering;
    Fragment fragment;
    AccessOp op;
    PtxSpace space;
    bool crosswise; // a run in memory goes across the fragment's lines
    Address base;
    Value stride;
    Value registers[MAX_FRAGMENT_REGISTERS];
    Value from_run[MAX_RUNS]; // the lanes' addresses for accesses that start in each run, once they are known
} Transfer;

typedef struct {
    uint32_t run, byte;
} Place;

static Place corner_of(const Transfer *transfer, uint32_t tile) {
    const Fragment *fragment = &transfer->fragment;
    uint32_t at = 0;
    while (tile_number(fragment, at / fragment->along, at % fragment->along) != tile) at++;
    uint32_t line = at / fragment->along * TILE_LINES, element = at % fragment->along * LANES_IN_LINE * fragment->run;
    return transfer->crosswise ? (Place){element, line * fragment->bits / 8}
                               : (Place){line, element * fragment->bits / 8};
}

static Value emit_places(const Transfer *transfer, const LanePlaces *places) {
    Lowering *lowering = transfer->lowering;
    bool is_narrow = transfer->space == PTX_SHARED;
    Value values[] = {temporary(lowering, is_narrow ? ROW_32 : ROW_64), transfer->base.base, transfer->stride,
                      lane_number(lowering)};
    emit(lowering, (OpSpec){.run = is_narrow ? place_lanes_32 : place_lanes_64,
                            .values = values,
                            .result_count = 1,
                            .source_count = 3,
                            .mode = transfer->fragment.bits,
                            .data = arena_copy(kernel_arena(lowering), places, sizeof *places)});
    return values[0];
}

// From shared memory, a row of a tile at a time for each lane.
static void load_by_rows(const Transfer *transfer) {
    const Fragment *fragment = &transfer->fragment;
    uint32_t count = MIN(fragment->registers, fragment->bits == 16 ? MAX_TILES_MOVED : 2);
    for (uint32_t first = 0; first < fragment->registers; first += count) {
        LanePlaces places;
        EACH_LANE (lane) {
            Place corner = corner_of(transfer, first + lane / TILE_LINES % count);
            places.run[lane] = corner.run + lane % TILE_LINES;
            places.byte[lane] = corner.byte;
        }
        emit_tile_load(transfer->lowering, transfer->space,
                       (Address){emit_places(transfer, &places), transfer->base.offset}, transfer->registers + first,
                       count, transfer->crosswise);
    }
}

// One access, of `count` registers or of one element. Each lane takes its own elements, or else a piece of a run.
static void emit_piece(Transfer *transfer, Place corner, bool by_element, const Value *values, uint32_t count) {
    const Fragment *fragment = &transfer->fragment;
    if (!transfer->from_run[corner.run]) {
        LanePlaces places;
        EACH_LANE (lane) {
            uint32_t line = lane / LANES_IN_LINE, element = lane % LANES_IN_LINE * fragment->run;
            places.run[lane] = corner.run + (by_element ? element : line);
            places.byte[lane] = (by_element ? line : element) * fragment->bits / 8;
        }
        transfer->from_run[corner.run] = emit_places(transfer, &places);
    }
    emit_access(transfer->lowering,
                (AccessSpec){.space = transfer->space,
                             .op = transfer->op,
                             .address = {transfer->from_run[corner.run], transfer->base.offset + corner.byte},
                             .element_bytes = (by_element ? fragment->bits : MAX(fragment->bits, 32)) / 8,
                             .count = count,
                             .values = values});
}

static void move_tile(Transfer *transfer, uint32_t tile) {
    Lowering *lowering = transfer->lowering;
    const Fragment *fragment = &transfer->fragment;
    const Value *registers = transfer->registers + tile * fragment->tile_registers;
    Place corner = corner_of(transfer, tile);
    if (!transfer->crosswise) {
        emit_piece(transfer, corner, false, registers, fragment->tile_registers);
    } else if (fragment->bits == 16) {
        Value turned = temporary(lowering, ROW_32);
        if (transfer->op == OP_STORE) emit_transpose(lowering, turned, registers[0]);
        emit_piece(transfer, corner, false, &turned, 1);
        if (transfer->op == OP_LOAD) emit_transpose(lowering, registers[0], turned);
    } else if (fragment->bits == 8) {
        Value values[5] = {registers[0]};
        for (uint32_t byte = 0; byte < 4; byte++) {
            values[1 + byte] = temporary(lowering, ROW_32);
            emit_piece(transfer, (Place){corner.run + byte, corner.byte}, true, &values[1 + byte], 1);
        }
        emit(lowering, (OpSpec){.run = pack_bytes, .values = values, .result_count = 1, .source_count = 4});
    } else {
        for (uint32_t at = 0; at < fragment->run; at++)
            emit_piece(transfer, (Place){corner.run + at, corner.byte}, true, registers + at, 1);
    }
}

static Transfer begin_transfer(Lowering *lowering, AccessOp op, Matrix matrix) {
    take_sync_aligned(lowering);
    Transfer transfer = {.lowering = lowering, .op = op, .space = take_space(lowering)};
    Shape shape = take_shape(lowering);
    Fragment *fragment = &transfer.fragment;
    *fragment = describe_fragment(lowering, matrix, shape, take_element(lowering));
    int layout = take_one_of(lowering, "row col");
    transfer.crosswise = (layout == 0) != fragment->lines_are_rows;
    if (layout < 0 || transfer.space > PTX_SHARED || (transfer.crosswise && fragment->bits < 8) ||
        (transfer.crosswise && fragment->along * LANES_IN_LINE * fragment->run > MAX_RUNS)) {
        refuse(lowering, NULL);
        fragment->registers = 0;
    }

    transfer.base = address(lowering, operand(lowering, op == OP_LOAD), transfer.space);
    uint32_t length =
        transfer.crosswise ? fragment->down * TILE_LINES : fragment->along * LANES_IN_LINE * fragment->run;
    transfer.stride = current_instruction(lowering)->operand_count > 2 ? source(lowering, operand(lowering, 2), PTX_U32)
                                                                       : constant(lowering, ROW_32, length);
    return transfer;
}

static void move_tiles(Transfer *transfer) {
    for (uint32_t tile = 0; tile < transfer->fragment.registers / transfer->fragment.tile_registers; tile++)
        move_tile(transfer, tile);
}

void lower_wmma_load(Lowering *lowering) {
    int matrix = take_one_of(lowering, "a b c");
    if (matrix < 0) refuse(lowering, NULL);
    Transfer transfer = begin_transfer(lowering, OP_LOAD, MAX(matrix, 0));
    const Fragment *fragment = &transfer.fragment;
    if (fragment->registers == 0) return;
    uint32_t count = wmma_register_count(fragment, matrix);
    const PtxOperand *vector = fragment_operand(lowering, 0, count);
    RowKind kind = row_kind(register_type(fragment));
    for (uint32_t at = 0; at < count; at++) {
        Value to = transfer.registers[at] = result(lowering, item(lowering, vector, at), register_type(fragment));
        // An early access must not overwrite what a later one's address comes from.
        if (to == transfer.base.base) transfer.base.base = emit_move(lowering, temporary(lowering, kind), to);
        if (to == transfer.stride) transfer.stride = emit_move(lowering, temporary(lowering, kind), to);
    }

    bool rows_fit = fragment->bits == 16 || (fragment->bits < 16 && !transfer.crosswise);
    if (transfer.space == PTX_SHARED && matrix != MATRIX_C && rows_fit)
        load_by_rows(&transfer);
    else
        move_tiles(&transfer);
    for (uint32_t at = fragment->registers; at < count; at++)
        emit_move(lowering, transfer.registers[at], transfer.registers[at - fragment->registers]);
}

void lower_wmma_store(Lowering *lowering) {
    if (!take(lowering, "d")) refuse(lowering, NULL);
    Transfer transfer = begin_transfer(lowering, OP_STORE, MATRIX_C);
    const PtxOperand *vector = fragment_operand(lowering, 1, transfer.fragment.registers);
    for (uint32_t at = 0; at < transfer.fragment.registers; at++)
        transfer.registers[at] = source(lowering, item(lowering, vector, at), register_type(&transfer.fragment));
    move_tiles(&transfer);
}

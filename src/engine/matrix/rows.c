// ldmatrix, stmatrix and movmatrix.
#include "engine/matrix/rows.h"

#include "base/containers.h"
#include "engine/dependence.h"

enum { ROW_WORDS = 4 };

static Mask addressing_lanes(uint32_t tiles) { return ALL_LANES >> (WARP_SIZE - TILE_LINES * tiles); }

// ---- Transposing ----

static Mask transposed_lanes(const Op *op, uint32_t result, uint32_t lane, uint32_t source) {
    (void)op, (void)result, (void)source;
    return 0x11U << (lane % LANES_IN_LINE * 2 * LANES_IN_LINE + lane / (2 * LANES_IN_LINE));
}

static const Op *transpose(Warp *warp, const Op *op, Mask mask) {
    const uint16_t(*from)[TILE_LINES] = row(warp, op->slots[1]);
    uint16_t to[TILE_LINES][TILE_LINES];
#pragma GCC unroll 1 // left whole, the loop becomes vector interleaves
    for (int line = 0; line < TILE_LINES; line++)
        for (int at = 0; at < TILE_LINES; at++) to[line][at] = from[at][line];
    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, transposed_lanes);
    commit(warp, op, op->slots[0], to, sizeof(uint32_t), mask);
    return op + 1;
}

static void emit_traced(Lowering *lowering, Handler *run, const Value *values, uint32_t results, uint32_t sources) {
    emit(lowering,
         (OpSpec){.run = run, .values = values, .result_count = results, .source_count = sources, .flow = FLOW_OWN});
}

Value emit_transpose(Lowering *lowering, Value to, Value from) {
    emit_traced(lowering, transpose, (Value[]){to, from}, 1, 1);
    return to;
}

// ---- Between tiles, and the four words of the row that each lane moves ----

static Mask lanes_of_rows(const Op *op, uint32_t tile, uint32_t lane, uint32_t word) {
    (void)op;
    return word == lane % ROW_WORDS ? 1U << (tile * TILE_LINES + lane / ROW_WORDS) : 0;
}

static const Op *rows_to_tiles(Warp *warp, const Op *op, Mask mask) {
    const Slot *slots = op->detail->slots;
    uint32_t count = op->detail->result_count, rows[WARP_SIZE][ROW_WORDS];
    const uint32_t *words[ROW_WORDS];
    for (int word = 0; word < ROW_WORDS; word++) words[word] = row(warp, slots[count + word]);
    EACH_LANE (lane)
        for (int word = 0; word < ROW_WORDS; word++) rows[lane][word] = words[word][lane];
    if (is_tainted(warp)) trace_taint(warp, op, mask, addressing_lanes(count), lanes_of_rows);
    for (uint32_t tile = 0; tile < count; tile++)
        commit(warp, op, slots[tile], rows[tile * TILE_LINES], sizeof(uint32_t), mask);
    return op + 1;
}

static Mask lanes_of_tiles(const Op *op, uint32_t word, uint32_t lane, uint32_t tile) {
    (void)op;
    return tile == lane / TILE_LINES ? 1U << (lane % TILE_LINES * ROW_WORDS + word) : 0;
}

static const Op *tiles_to_rows(Warp *warp, const Op *op, Mask mask) {
    const Slot *slots = op->detail->slots;
    uint32_t rows[WARP_SIZE][ROW_WORDS] = {0}, words[ROW_WORDS][WARP_SIZE];
    for (uint32_t tile = 0; tile < op->detail->source_count; tile++)
        copy_row(rows[tile * TILE_LINES], row(warp, slots[ROW_WORDS + tile]), sizeof(uint32_t));
    EACH_LANE (lane)
        for (int word = 0; word < ROW_WORDS; word++) words[word][lane] = rows[lane][word];
    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, lanes_of_tiles);
    for (int word = 0; word < ROW_WORDS; word++) commit(warp, op, slots[word], words[word], sizeof(uint32_t), mask);
    return op + 1;
}

static void emit_row_access(Lowering *lowering, AccessOp op, PtxSpace space, Address rows, const Value *words,
                            uint32_t tiles) {
    Value guard = tiles < MAX_TILES_MOVED ? constant(lowering, ROW_PREDICATE, addressing_lanes(tiles)) : 0;
    emit_access(lowering, (AccessSpec){.space = space,
                                       .op = op,
                                       .address = rows,
                                       .element_bytes = sizeof(uint32_t),
                                       .count = ROW_WORDS,
                                       .values = words,
                                       .guard = guard});
}

void emit_tile_load(Lowering *lowering, PtxSpace space, Address rows, const Value *tiles, uint32_t count,
                    bool transposes) {
    Value values[MAX_TILES_MOVED + ROW_WORDS], *words = values + count;
    for (uint32_t tile = 0; tile < count; tile++) values[tile] = transposes ? temporary(lowering, ROW_32) : tiles[tile];
    for (int word = 0; word < ROW_WORDS; word++) words[word] = temporary(lowering, ROW_32);
    emit_row_access(lowering, OP_LOAD, space, rows, words, count);
    emit_traced(lowering, rows_to_tiles, values, count, ROW_WORDS);
    for (uint32_t tile = 0; transposes && tile < count; tile++) emit_transpose(lowering, tiles[tile], values[tile]);
}

// ---- The instructions ----

static void take_tile_modifiers(Lowering *lowering) {
    if (!take(lowering, "m8n8") || !take(lowering, "b16")) refuse(lowering, "only .m8n8 tiles of .b16 are supported");
    take_sync_aligned(lowering);
}

static uint32_t take_tile_count(Lowering *lowering) {
    int choice = take_one_of(lowering, "x1 x2 x4");
    if (choice < 0) refuse(lowering, NULL);
    return 1U << MAX(choice, 0);
}

void lower_ldmatrix(Lowering *lowering) {
    take_tile_modifiers(lowering);
    uint32_t count = take_tile_count(lowering);
    PtxSpace space = take_space(lowering);
    Address rows = address(lowering, operand(lowering, 1), space);
    const PtxOperand *vector = fragment_operand(lowering, 0, count);
    Value tiles[MAX_TILES_MOVED];
    for (uint32_t tile = 0; tile < count; tile++) tiles[tile] = result(lowering, item(lowering, vector, tile), PTX_B32);
    emit_tile_load(lowering, space, rows, tiles, count, take(lowering, "trans"));
}

void lower_stmatrix(Lowering *lowering) {
    take_tile_modifiers(lowering);
    uint32_t count = take_tile_count(lowering);
    PtxSpace space = take_space(lowering);
    bool transposes = take(lowering, "trans");
    const PtxOperand *vector = fragment_operand(lowering, 1, count);
    Value values[ROW_WORDS + MAX_TILES_MOVED];
    for (int word = 0; word < ROW_WORDS; word++) values[word] = temporary(lowering, ROW_32);
    for (uint32_t tile = 0; tile < count; tile++) {
        Value from = source(lowering, item(lowering, vector, tile), PTX_B32);
        values[ROW_WORDS + tile] = transposes ? emit_transpose(lowering, temporary(lowering, ROW_32), from) : from;
    }
    emit_traced(lowering, tiles_to_rows, values, ROW_WORDS, count);
    emit_row_access(lowering, OP_STORE, space, address(lowering, operand(lowering, 0), space), values, count);
}

void lower_movmatrix(Lowering *lowering) {
    take_tile_modifiers(lowering);
    if (!take(lowering, "trans")) refuse(lowering, NULL);
    Value from = source(lowering, operand(lowering, 1), PTX_B32);
    emit_transpose(lowering, result(lowering, operand(lowering, 0), PTX_B32), from);
}

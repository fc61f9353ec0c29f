// The handlers of mma and wmma.mma.
#include "engine/matrix/product.h"

#include "base/containers.h"
#include "engine/arithmetic/half_rows.h"
#include "engine/arithmetic/rounding.h"
#include "engine/dependence.h"
#include "engine/matrix/tensor_core.h"

enum { MAX_ALONG = 2, MAX_TILES = 4 }; // of an accumulator

// ---- Taint ----

static uint32_t down_of(const Fragment *fragment, uint32_t tile) {
    return fragment->in_pairs ? tile / (2 * fragment->along) * 2 + tile % 2 : tile / fragment->along;
}

static uint32_t along_of(const Fragment *fragment, uint32_t tile) {
    return (fragment->in_pairs ? tile / 2 : tile) % fragment->along;
}

// An output needs its line of A, a line of B for each element that it holds, and its own place in C.
static Mask lanes_of_product(const Op *op, uint32_t result, uint32_t lane, uint32_t source) {
    const Product *product = op->data;
    const Fragment *a = &product->a, *b = &product->b, *c = &product->c, *d = &product->d;
    uint32_t tile = result / d->tile_registers;
    if (source < a->registers) return down_of(a, source) == down_of(d, tile) ? 0xfU << (lane & -LANES_IN_LINE) : 0;
    source -= a->registers;
    Mask lines = d->tile_registers == 1 ? 0xff : result % 2 ? 0xf0 : 0xf;
    if (source < b->registers) return down_of(b, source) == along_of(d, tile) ? lines << lane % LANES_IN_LINE * 8 : 0;
    source -= b->registers;
    bool is_own = c->tile_registers == d->tile_registers ? source == result : source / c->tile_registers == tile;
    return is_own ? LANE_BIT[lane] : 0;
}

// ---- Accumulators, as 8 by 8 tiles ----

ALWAYS_INLINE void read_word_tile(void *restrict tile, Warp *warp, const Slot *slots) {
    const uint32_t *even = row(warp, slots[0]), *odd = row(warp, slots[1]);
    uint32_t(*pairs)[2] = tile;
    EACH_LANE (lane) pairs[lane][0] = even[lane], pairs[lane][1] = odd[lane];
}

ALWAYS_INLINE void write_word_tile(Warp *warp, const Op *op, const Slot *slots, const void *tile, Mask mask) {
    const uint32_t(*pairs)[2] = tile;
    uint32_t even[WARP_SIZE], odd[WARP_SIZE];
    EACH_LANE (lane) even[lane] = pairs[lane][0], odd[lane] = pairs[lane][1];
    commit(warp, op, slots[0], even, sizeof(uint32_t), mask);
    commit(warp, op, slots[1], odd, sizeof(uint32_t), mask);
}

// ---- Floats ----

// Step `step` of a line's elements, `depth` of them. The GPU takes an 8-bit register's lower pair in the first step.
static void unpack_lines(float lines[restrict TILE_LINES][MAX_DEPTH], Warp *warp, const Slot *slots,
                         const Fragment *fragment, uint32_t down, uint32_t step, uint32_t depth) {
    if (depth < MAX_DEPTH) memset(lines, 0, sizeof(float[TILE_LINES][MAX_DEPTH]));
    uint32_t width = fragment->element == ELEMENT_TF32 ? LANES_IN_LINE : 2 * LANES_IN_LINE;
    for (uint32_t at = 0; at < depth / width; at++) {
        uint32_t along = fragment->bits == 8 ? at : step * (depth / width) + at;
        const void *tile = row(warp, slots[tile_number(fragment, down, along)]);
        _Alignas(ROW_ALIGNMENT) float wide[TILE_SIZE];
        const uint8_t(*bytes)[2][2] = tile;
        switch (fragment->element) {
        case ELEMENT_F16: halves_to_floats(wide, tile, TILE_SIZE); break;
        case ELEMENT_BF16:
            for (int i = 0; i < TILE_SIZE; i++) wide[i] = bfloat_to_float(((const uint16_t *)tile)[i]);
            break;
        case ELEMENT_E4M3:
            for (int i = 0; i < TILE_SIZE; i++) wide[i] = widen_float(bytes[i / 2][step][i % 2], E4M3_FORMAT);
            break;
        case ELEMENT_E5M2:
            for (int i = 0; i < TILE_SIZE; i++) wide[i] = widen_float(bytes[i / 2][step][i % 2], E5M2_FORMAT);
            break;
        default:
            EACH_LANE (lane) wide[lane] = float_of_bits(((const uint32_t *)tile)[lane] & ~0x1fffU);
            for (int line = 0; line < TILE_LINES; line++)
                memcpy(&lines[line][at * width], &wide[line * LANES_IN_LINE], sizeof(float[LANES_IN_LINE]));
            continue;
        }
        for (int line = 0; line < TILE_LINES; line++)
            EACH_COLUMN(k) lines[line][at * width + k] = wide[line * TILE_LINES + k];
    }
}

static void accumulate_step(float (*tiles)[TILE_SIZE], Warp *warp, const Op *op, uint32_t step, bool as_halves) {
    const Product *product = op->data;
    const Fragment *a = &product->a, *b = &product->b;
    uint32_t depth = a->along * LANES_IN_LINE * a->run / product->steps;
    bool has_wide_range = a->element == ELEMENT_BF16 || a->element == ELEMENT_TF32;
    int32_t least_exponent = 1 - (has_wide_range ? BFLOAT_FORMAT.bias : HALF_FORMAT.bias);
    Panel rows, columns[MAX_ALONG];
    for (uint32_t along = 0; along < b->down; along++) {
        float(*lines)[MAX_DEPTH] = (float(*)[MAX_DEPTH])rows.values;
        unpack_lines(lines, warp, b_slots(op), b, along, step, depth);
        for (int k = 0; k < MAX_DEPTH; k++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): unpack_lines has filled them
            for (int line = 0; line < TILE_LINES; line++) columns[along].values[k * TILE_LINES + line] = lines[line][k];
        measure_panel(&columns[along], least_exponent);
    }
    for (uint32_t down = 0; down < a->down; down++) {
        unpack_lines((float(*)[MAX_DEPTH])rows.values, warp, a_slots(op), a, down, step, depth);
        measure_panel(&rows, least_exponent);
        for (uint32_t along = 0; along < b->down; along++)
            accumulate_tile(tiles[tile_number(&product->d, down, along)], &rows, &columns[along], depth, as_halves);
    }
}

const Op *multiply_floats(Warp *warp, const Op *op, Mask mask) {
    const Product *product = op->data;
    uint32_t count = product->d.down * product->d.along;
    bool from_halves = product->c.element == ELEMENT_F16, to_halves = product->d.element == ELEMENT_F16;
    _Alignas(ROW_ALIGNMENT) float tiles[MAX_TILES][TILE_SIZE];
    for (uint32_t tile = 0; tile < count; tile++)
        if (from_halves)
            halves_to_floats(tiles[tile], row(warp, c_slots(op)[tile]), TILE_SIZE);
        else
            read_word_tile(tiles[tile], warp, c_slots(op) + 2 * tile);

    if (product->a.bits == 8) { // C is added afterwards, by an ordinary instruction
        _Alignas(ROW_ALIGNMENT) float sums[MAX_TILES][TILE_SIZE] = {0};
        for (uint32_t step = 0; step < product->steps; step++) accumulate_step(sums, warp, op, step, to_halves);
        for (uint32_t tile = 0; tile < count; tile++)
            for (int at = 0; at < TILE_SIZE; at++) tiles[tile][at] = canonical(tiles[tile][at] + sums[tile][at]);
    } else {
        for (uint32_t step = 0; step < product->steps; step++)
            accumulate_step(tiles, warp, op, step, from_halves && to_halves);
    }

    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, lanes_of_product);
    for (uint32_t tile = 0; tile < count; tile++) {
        uint16_t halves[TILE_SIZE];
        if (to_halves) {
            floats_to_halves(halves, tiles[tile], TILE_SIZE);
            commit(warp, op, op->detail->slots[tile], halves, sizeof(uint32_t), mask);
        } else {
            write_word_tile(warp, op, op->detail->slots + 2 * tile, tiles[tile], mask);
        }
    }
    return op + 1;
}

// ---- Doubles: fused multiply-adds in order of k. B is one tile wide. ----

static __attribute__((noinline)) void add_double_products(double (*restrict sums)[WARP_SIZE], Warp *warp,
                                                          const Op *op) {
    const Product *product = op->data;
    for (uint32_t at = 0; at < product->d.registers; at++) {
        double(*lines)[LANES_IN_LINE] = (double(*)[LANES_IN_LINE])sums[at];
        copy_row(lines, row(warp, c_slots(op)[at]), sizeof(double));
        for (uint32_t along = 0; along < product->a.along; along++) {
            const double(*a)[LANES_IN_LINE] = row(warp, a_slots(op)[tile_number(&product->a, at / 2, along)]);
            const double(*b)[2][LANES_IN_LINE] = row(warp, b_slots(op)[along]);
            for (int k = 0; k < LANES_IN_LINE; k++)
                for (int line = 0; line < TILE_LINES; line++)
                    for (int pair = 0; pair < LANES_IN_LINE; pair++)
                        lines[line][pair] = fma(a[line][k], b[pair][at % 2][k], lines[line][pair]);
        }
    }
}

// Mode is a Rounding.
const Op *multiply_doubles(Warp *warp, const Op *op, Mask mask) {
    const Product *product = op->data;
    double sums[MAX_TILES][WARP_SIZE];
    if (op->mode != ROUND_NEAREST) set_rounding(op->mode);
    add_double_products(sums, warp, op);
    if (op->mode != ROUND_NEAREST) set_rounding(ROUND_NEAREST);
    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, lanes_of_product);
    for (uint32_t at = 0; at < product->d.registers; at++)
        commit(warp, op, op->detail->slots[at], sums[at], sizeof(double), mask);
    return op + 1;
}

// ---- Integers and bits ----

enum { OPERAND_LINE_BYTES = 16 };

// Each line's 16 bytes, or one nibble of each.
ALWAYS_INLINE void unpack_integers(int16_t *restrict to, const uint8_t *from, const Fragment *fragment,
                                   uint32_t shift) {
    uint8_t kept = (uint8_t)((1U << fragment->bits) - 1);
    uint8_t sign = fragment->element == ELEMENT_S8 || fragment->element == ELEMENT_S4 ? kept / 2 + 1 : 0;
    for (int at = 0; at < TILE_LINES * OPERAND_LINE_BYTES; at++)
        to[at] = (int16_t)(((from[at] >> shift & kept) ^ sign) - sign);
}

static void add_integer_tile(int32_t *restrict sums, const Product *product, const uint8_t *a, const uint8_t *b) {
    for (uint32_t shift = 0; shift < 8; shift += product->a.bits) {
        int16_t rows[TILE_LINES][OPERAND_LINE_BYTES], columns[TILE_LINES][OPERAND_LINE_BYTES];
        unpack_integers(rows[0], a, &product->a, shift);
        unpack_integers(columns[0], b, &product->b, shift);
        // Floats are exact at these sizes, and vectorise better.
        float across[OPERAND_LINE_BYTES][TILE_LINES], down[TILE_LINES][OPERAND_LINE_BYTES];
        for (int k = 0; k < OPERAND_LINE_BYTES; k++)
            for (int line = 0; line < TILE_LINES; line++)
                across[k][line] = columns[line][k], down[line][k] = rows[line][k];
        for (int line = 0; line < TILE_LINES; line++) EACH_COLUMN(column) {
                float sum = 0;
#pragma GCC unroll 16
                for (int k = 0; k < OPERAND_LINE_BYTES; k++) sum += down[line][k] * across[k][column];
                sums[line * TILE_LINES + column] += (int32_t)sum;
            }
    }
}

static void add_bit_tile(int32_t *restrict sums, const Product *product, const uint64_t *a, const uint64_t *b) {
    for (int at = 0; at < TILE_SIZE; at++)
        for (int word = 0; word < 2; word++) {
            uint64_t x = a[at / TILE_LINES * 2 + word], y = b[at % TILE_LINES * 2 + word];
            sums[at] += __builtin_popcountll(product->uses_and ? x & y : x ^ y);
        }
}

const Op *multiply_integers(Warp *warp, const Op *op, Mask mask) {
    const Product *product = op->data;
    uint32_t count = product->d.down * product->d.along;
    int32_t tiles[MAX_TILES][TILE_SIZE];
    for (uint32_t tile = 0; tile < count; tile++) {
        int32_t sums[TILE_SIZE] = {0};
        for (uint32_t along = 0; along < product->a.along; along++) {
            const void *a = row(warp, a_slots(op)[tile_number(&product->a, down_of(&product->d, tile), along)]);
            const void *b = row(warp, b_slots(op)[tile_number(&product->b, along_of(&product->d, tile), along)]);
            if (product->a.bits == 1)
                add_bit_tile(sums, product, a, b);
            else
                add_integer_tile(sums, product, a, b);
        }
        read_word_tile(tiles[tile], warp, c_slots(op) + 2 * tile);
        for (int at = 0; at < TILE_SIZE; at++) {
            int32_t c = tiles[tile][at], total = c + sums[at];
            bool overflows = ((c ^ total) & (sums[at] ^ total)) < 0;
            tiles[tile][at] = (overflows & product->saturates) ? (c >> 31) ^ INT32_MAX : total;
        }
    }
    if (is_tainted(warp)) trace_taint(warp, op, mask, ALL_LANES, lanes_of_product);
    for (uint32_t tile = 0; tile < count; tile++)
        write_word_tile(warp, op, op->detail->slots + 2 * tile, tiles[tile], mask);
    return op + 1;
}

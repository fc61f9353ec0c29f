// Atomics, lane after lane. In global memory they are the host's own, since other workers may be there too.
#include "engine/memory/access.h"

#include "base/containers.h"
#include "engine/arithmetic/float_formats.h"
#include "engine/memory/transfer.h"

static float combine_floats(AtomicOp op, float old, float value) {
    return op == ATOMIC_ADD ? canonical(old + value) : op == ATOMIC_MIN ? float_min(old, value) : float_max(old, value);
}

static uint16_t combine_halves(AtomicOp op, bool is_bfloat, uint16_t old, uint16_t value) {
    return is_bfloat ? float_to_bfloat(combine_floats(op, bfloat_to_float(old), bfloat_to_float(value)))
                     : float_to_half(combine_floats(op, half_to_float(old), half_to_float(value)));
}

static uint64_t step_mbarrier(AtomicOp op, uint64_t old, uint64_t arrivals, uint64_t bytes) {
    const uint64_t field = (1U << MBARRIER_FIELD_BITS) - 1;
    uint64_t pending = (old - arrivals) & field, expected = old >> MBARRIER_FIELD_BITS & field;
    uint64_t bytes_pending = ((old >> 2 * MBARRIER_FIELD_BITS) + bytes) & field, phase = old >> MBARRIER_PHASE_SHIFT;
    if (op == MBARRIER_INIT) return (arrivals & field) << MBARRIER_FIELD_BITS | (arrivals & field);
    if (op == MBARRIER_ARRIVE_DROP) expected = (expected - arrivals) & field;
    if (!pending && !bytes_pending) {
        phase ^= 1;
        pending = expected;
    }
    return phase << MBARRIER_PHASE_SHIFT | bytes_pending << 2 * MBARRIER_FIELD_BITS | expected << MBARRIER_FIELD_BITS |
           pending;
}

ALWAYS_INLINE uint64_t combine_integers(AtomicOp op, bool is_signed, uint64_t old, uint64_t b, uint64_t c,
                                        size_t bytes) {
    uint64_t sign = (uint64_t)is_signed << (8 * bytes - 1);
    switch (op) {
    case ATOMIC_ADD: return old + b;
    case ATOMIC_MIN: return (b ^ sign) < (old ^ sign) ? b : old;
    case ATOMIC_MAX: return (b ^ sign) > (old ^ sign) ? b : old;
    case ATOMIC_INC: return old >= b ? 0 : old + 1;
    case ATOMIC_DEC: return old == 0 || old > b ? b : old - 1;
    case ATOMIC_AND: return old & b;
    case ATOMIC_OR: return old | b;
    case ATOMIC_XOR: return old ^ b;
    case ATOMIC_EXCH: return b;
    case ATOMIC_CAS: return old == b ? c : old;
    default: return step_mbarrier(op, old, b, c);
    }
}

typedef struct {
    AtomicOp op;
    PtxType type;
    size_t bytes;
    bool is_shared;
} Atomic;

ALWAYS_INLINE uint64_t combine(Atomic atomic, uint64_t old, uint64_t b, uint64_t c) {
    AtomicOp op = atomic.op;
    PtxType type = atomic.type;
    switch (type) {
    case PTX_F32:
        if (atomic.is_shared) return bits_of_float(combine_floats(op, float_of_bits(old), float_of_bits(b)));
        return bits_of_float(flushed(combine_floats(op, flushed(float_of_bits(old)), flushed(float_of_bits(b)))));
    case PTX_F64: return bits_of_double(double_of_bits(old) + double_of_bits(b));
    case PTX_F16:
    case PTX_BF16: return combine_halves(op, type == PTX_BF16, old, b);
    case PTX_F16X2:
    case PTX_BF16X2:
        return combine_halves(op, type == PTX_BF16X2, old, b) |
               (uint32_t)combine_halves(op, type == PTX_BF16X2, old >> 16, b >> 16) << 16;
    default: return combine_integers(op, type == PTX_S32 || type == PTX_S64, old, b, c, atomic.bytes);
    }
}

ALWAYS_INLINE uint64_t cut(uint64_t value, size_t bytes) { return value & UINT64_MAX >> (64 - 8 * bytes); }

ALWAYS_INLINE uint64_t lane_value(const Lanes *lanes, uint32_t lane, size_t bytes) {
    return bytes == 8 ? lanes->wide[lane] : cut(lanes->narrow[lane], bytes);
}

ALWAYS_INLINE uint64_t read_value(const void *at, size_t bytes) {
    if (bytes == 8) return __atomic_load_n((const uint64_t *)at, __ATOMIC_ACQUIRE);
    return bytes == 4 ? __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE)
                      : __atomic_load_n((const uint16_t *)at, __ATOMIC_ACQUIRE);
}

ALWAYS_INLINE bool replace_value(void *at, uint64_t old, uint64_t new, size_t bytes) {
    if (bytes == 8) return __sync_bool_compare_and_swap((uint64_t *)at, old, new);
    return bytes == 4 ? __sync_bool_compare_and_swap((uint32_t *)at, old, new)
                      : __sync_bool_compare_and_swap((uint16_t *)at, old, new);
}

// Lanes on one address take their turns in private, and the outcome goes to memory in one step.
// Returns whether memory changed.
ALWAYS_INLINE bool update_address(Atomic atomic, uint8_t *at, Mask lanes, bool is_one_lane, const Lanes *b,
                                  const Lanes *c, Lanes *results) {
    size_t bytes = atomic.bytes;
    uint64_t old, new;
    do {
        new = old = read_value(at, bytes);
        EACH_ACTIVE_LANE (lane, lanes) {
            if (bytes == 8)
                results->wide[lane] = new;
            else
                results->narrow[lane] = new;
            new = cut(combine(atomic, new, lane_value(b, lane, bytes), lane_value(c, lane, bytes)), bytes);
            if (is_one_lane) break;
        }
    } while (!atomic.is_shared && new != old && !replace_value(at, old, new, bytes));
    if (atomic.is_shared) memcpy(at, &new, bytes);
    return new != old;
}

ALWAYS_INLINE void update(Warp *warp, const Op *op, const Access *access, uint8_t *memory, Atomic atomic) {
    const Lanes *b = row(warp, op->slots[2]), *c = row(warp, op->slots[3]);
    const int32_t *relative = access->pattern->relative;
    uint8_t *first = memory + access->first;
    Lanes results;
    bool changed = false;
    if (access->pattern->shape == SHAPE_UNIFORM) {
        changed = update_address(atomic, first, access->mask, false, b, c, &results);
    } else {
        // The host's atomics wait for their cache lines one at a time, unless all are asked for first.
        if (!atomic.is_shared)
            EACH_LANE (lane) __builtin_prefetch(first + relative[lane], 1);
        for (Mask rest = access->mask; rest; rest &= rest - 1)
            changed |= update_address(atomic, first + relative[first_lane(rest)], rest, true, b, c, &results);
    }
    put_row(warp, op->slots[0], &results, atomic.bytes, access->mask);
    warp->worker->changed_something |= changed;
}

// Additions are by far the commonest, so each has a loop made for it.
ALWAYS_INLINE void update_in(Warp *warp, const Op *op, const Access *access, uint8_t *memory, bool is_shared) {
    const Site *site = access->site;
    if (site->atomic == ATOMIC_ADD && (site->type == PTX_U32 || site->type == PTX_S32))
        update(warp, op, access, memory, (Atomic){ATOMIC_ADD, PTX_U32, 4, is_shared});
    else if (site->atomic == ATOMIC_ADD && site->type == PTX_F32)
        update(warp, op, access, memory, (Atomic){ATOMIC_ADD, PTX_F32, 4, is_shared});
    else if (site->width == 4)
        update(warp, op, access, memory, (Atomic){site->atomic, site->type, 4, is_shared});
    else
        update(warp, op, access, memory, (Atomic){site->atomic, site->type, site->width, is_shared});
}

// What an atomic reads it also stores, so reading uninitialised memory is a use of it at once.
static void pass_taint(Warp *warp, const Op *op, const Access *access, Region *region, Mark mark) {
    const Site *site = access->site;
    Shadow *shadow = store_of(warp, region)->shadow;
    Mask mask = access->mask, made_up = 0;
    for (int operand = 2; is_tainted(warp) && operand <= 3; operand++) {
        made_up |= taint_of(warp, op->slots[operand])->made_up & mask;
        if (operand == 2 || site->atomic == ATOMIC_CAS) note_undefined_use(warp, op, op->slots[operand], mask);
    }
    load_taint(warp, op, access, region, mark);
    bool overwrites = site->atomic == ATOMIC_EXCH || site->atomic == MBARRIER_INIT;
    if (is_tainted(warp) && !overwrites) {
        Taint *read = taint_of(warp, op->slots[0]);
        note_undefined_use(warp, op, op->slots[0], mask);
        read->undefined &= ~mask;
        made_up |= read->made_up & mask;
    }
    EACH_ACTIVE_LANE (lane, mask)
        shadow_write(shadow, lane_offset(access, (int)lane), site->width,
                     made_up >> lane & 1 ? MARK_MADE_UP : MARK_DEFINED);
}

void run_atomic(Warp *warp, const Op *op, const Access *access, Region *region) {
    Store *store = store_of(warp, region);
    if (access->space == SPACE_SHARED) {
        trail_add(warp, op, access->mask);
        Race race = races_write(warp->block->races, warp->number, access, store->data, NULL);
        if (race.lanes) report_race(warp, access, region, race);
    }
    Mark mark = shadow_read_lanes(store->shadow, access);
    if (mark != MARK_DEFINED || is_tainted(warp)) pass_taint(warp, op, access, region, mark);
    if (access->space == SPACE_GLOBAL)
        update_in(warp, op, access, store->data, false);
    else
        update_in(warp, op, access, store->data, true);
}

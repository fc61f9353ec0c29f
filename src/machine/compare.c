#include "machine/compare.h"

#include "base/containers.h"
#include "machine/accesses.h"

enum { WIDEST_ACCESS = 32, MERGED_BYTES = 16 };
enum { NEARBY = 64 }; // instructions

static MachineLanes lanes_of(PtxAccess access, Span code) {
    MachineLanes lanes = MACHINE_EVERY_LANE;
    bool votes = false;
    for (const SassInstruction *at = code.begin; at < code.end; at++) {
        votes |= at->kind == SASS_VOTE;
        if (at->kind == SASS_ATOMIC && at->space != PTX_GLOBAL && at->lanes) lanes = at->lanes;
    }
    if (access.space == PTX_GLOBAL) lanes = MACHINE_EVERY_LANE;
    return votes && !lanes ? MACHINE_ONE_LANE : lanes;
}

static void add_piece(MachineAccess *change, int32_t offset, uint32_t width) {
    if (change->piece_count == MACHINE_MAX_PIECES) return;
    change->pieces[change->piece_count].offset = offset;
    change->pieces[change->piece_count++].width = width;
}

// Unrolling makes copies of an instruction; they repeat the same pieces, at offsets a multiple of the width apart.
static MachineAccess pieces_of(const PtxInstruction *instruction, PtxAccess access, Span code) {
    MachineAccess change = {.instruction = instruction};
    uint32_t narrow[WIDEST_ACCESS] = {0}, bytes_by_width[WIDEST_ACCESS + 1] = {0}, usual = 0;
    for (const SassInstruction *at = code.begin; at < code.end; at++) {
        if (!access_performed_by(access, at)) continue;
        if (instruction->place_is_guess) change.place = at->place;
        bytes_by_width[at->width] += at->width;
        if (bytes_by_width[at->width] > bytes_by_width[usual]) usual = at->width;
        if (at->width < access.width) narrow[((uint64_t)at->offset - access.offset) % access.width] = at->width;
    }
    if (usual >= access.width) {
        add_piece(&change, 0, usual);
        return change;
    }
    for (uint32_t offset = 0; offset < access.width; offset += MAX(narrow[offset], 1))
        if (narrow[offset]) add_piece(&change, (int32_t)(offset & -narrow[offset]), narrow[offset]);
    return change;
}

static MachineAccess compare(const PtxInstruction *instruction, Span code) {
    PtxAccess access = access_of(instruction);
    if (!access.kind || access.width > WIDEST_ACCESS) return (MachineAccess){0};
    if (access.kind != SASS_ATOMIC) return pieces_of(instruction, access, code);
    MachineAccess change = {.instruction = instruction, .lanes = lanes_of(access, code)};
    add_piece(&change, 0, access.width);
    return change;
}

static uint64_t distance_between(PtxAccess a, PtxAccess b) {
    uint64_t forward = (uint64_t)a.offset - (uint64_t)b.offset;
    return MIN(forward, -forward);
}

static bool is_absorbed(PtxAccess dropped, const MachineAccess *begin, const MachineAccess *end) {
    for (const MachineAccess *kept = begin; kept < end; kept++) {
        if (!kept->piece_count) continue;
        PtxAccess access = access_of(kept->instruction);
        if (access_shares_base(access, dropped) && distance_between(access, dropped) < kept->pieces[0].width)
            return true;
    }
    return false;
}

// Whether an access nearby, `distance` bytes from this one, has no machine code and was not merged into another.
static bool has_lost_neighbour(const PtxFunction *function, const MachineAccess *changes, uint32_t index,
                               uint32_t distance) {
    const MachineAccess *begin = changes + index - MIN(index, NEARBY),
                        *end = changes + MIN(function->instruction_count, index + NEARBY);
    PtxAccess access = access_of(changes[index].instruction);
    for (const MachineAccess *other = begin; other < end; other++) {
        if (!other->instruction || other->piece_count) continue;
        PtxAccess dropped = access_of(other->instruction);
        bool are_variables = access.base->variable && dropped.base->variable && !access_shares_base(access, dropped);
        if (dropped.kind == access.kind && dropped.space == access.space &&
            (are_variables || distance_between(access, dropped) == distance) && !is_absorbed(dropped, begin, end))
            return true;
    }
    return false;
}

// ptxas may merge neighbours and then split them again, and both parts keep one's line.
static void keep_split_neighbour(const PtxFunction *function, MachineAccess *changes, uint32_t index, Span code) {
    enum { COPIES_SEARCHED = 8 };
    if (changes[index].piece_count != 1) return;
    PtxAccess access = access_of(changes[index].instruction);
    const SassInstruction *end = code.begin + MIN(code.end - code.begin, COPIES_SEARCHED);
    for (const SassInstruction *low = code.begin; low < end; low++) {
        for (const SassInstruction *high = code.begin; high < end; high++) {
            int64_t distance = (int64_t)high->offset - low->offset;
            if (distance < low->width || distance >= MERGED_BYTES || !access_performed_by(access, low) ||
                !access_performed_by(access, high))
                continue;
            if (!has_lost_neighbour(function, changes, index, distance)) continue;
            changes[index].pieces[0].width = low->width;
            add_piece(&changes[index], (int32_t)distance, high->width);
            return;
        }
    }
}

// Where ptxas has unrolled a loop and merged the accesses of several rounds, no one PTX instruction stands for a
// request: each does when its turn comes.
static void spread_across_rounds(const PtxFunction *function, MachineAccess *changes, uint32_t index) {
    PtxAccess access = access_of(&function->instructions[index]);
    uint32_t width = changes[index].pieces[0].width;
    Stream stream;
    if (width <= access.width || changes[index].only_when_aligned) return;
    if (!access_in_stream(function, index, &stream)) return;
    uint32_t covered = 0;
    for (uint32_t i = stream.first; i <= stream.last; i++) {
        if (!access_shares_base(access, access_of(&function->instructions[i]))) continue;
        covered += changes[i].pieces[0].width;
        width = MAX(width, changes[i].pieces[0].width);
    }
    if (covered == stream.step) return;
    for (uint32_t i = stream.first; i <= stream.last; i++) {
        if (!access_shares_base(access, access_of(&function->instructions[i]))) continue;
        changes[i] = (MachineAccess){.instruction = &function->instructions[i], .only_when_aligned = true};
        add_piece(&changes[i], 0, width);
    }
}

Comparison compare_function(Arena *arena, const PtxFunction *function, Span code) {
    MachineAccess *changes = ARENA_NEW(arena, MachineAccess, function->instruction_count);
    Span *spans = ARENA_NEW(arena, Span, function->instruction_count);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        spans[i] = sass_take_before(&code, function->instructions[i].text_offset + 1);
        changes[i] = compare(&function->instructions[i], spans[i]);
    }
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (changes[i].piece_count) spread_across_rounds(function, changes, i);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (!changes[i].only_when_aligned) keep_split_neighbour(function, changes, i, spans[i]);
    return (Comparison){changes, spans};
}

// ---- Loops that ptxas has unrolled ----

enum { PART_COUNT = 3, MOST_COPIES = (UNROLLED_COPIES + 1) * MACHINE_MAX_PIECES };

// The machine instructions that perform one PTX access, in their own order.
typedef struct {
    const SassInstruction *items[MOST_COPIES];
    uint32_t count;
} Copies;

static Copies copies_of(const Comparison *comparison, uint32_t index) {
    Copies copies = {0};
    if (!comparison->changes[index].instruction) return copies;
    PtxAccess access = access_of(comparison->changes[index].instruction);
    for (const SassInstruction *at = comparison->code[index].begin; at < comparison->code[index].end; at++)
        if (access_performed_by(access, at) && copies.count < MOST_COPIES) copies.items[copies.count++] = at;
    return copies;
}

// Where the second and third parts start, by the branches that come before them.
typedef struct {
    uint32_t loops_before_second, branches_before_third;
} Parts;

// Looks for an access that has a copy in every round. An eighth may come first, for loops that end at once.
static bool find_parts(const Comparison *comparison, const CountedLoop *loop, Parts *parts) {
    for (uint32_t i = loop->first; i < loop->last; i++) {
        Copies copies = copies_of(comparison, i);
        uint32_t each = copies.count / UNROLLED_COPIES;
        if (!each || each != comparison->changes[i].piece_count || copies.count > (UNROLLED_COPIES + 1) * each)
            continue;
        const SassInstruction *third = copies.items[copies.count - each],
                              *second = copies.items[copies.count - 3 * each];
        const SassInstruction *end_of_first = copies.items[copies.count - 3 * each - 1];
        *parts = (Parts){second->loops_before, third->branches_before};
        if (end_of_first->loops_before < second->loops_before && third->loops_before == second->loops_before)
            return true;
    }
    return false;
}

static bool is_same_in_each_round(const MachineAccess *change, const Copies *copies) {
    if (change->only_when_aligned || change->lanes) return change->lanes;
    for (uint32_t k = 0; k < copies->count && change->piece_count == 1; k++)
        if (copies->items[k]->width != change->pieces[0].width) return false;
    return copies->count == UNROLLED_COPIES * change->piece_count ||
           copies->count == (UNROLLED_COPIES + 1) * change->piece_count;
}

// Rounds of one part may share loads, so its machine instructions are dealt out evenly among them.
static void deal_out(MachineAccess changes[UNROLLED_COPIES], const Copies *copies, Parts parts) {
    static const uint32_t FIRST_COPY[PART_COUNT + 1] = {0, 4, 6, UNROLLED_COPIES};
    uint32_t part_of[MOST_COPIES], sizes[PART_COUNT] = {0}, dealt[PART_COUNT] = {0};
    for (uint32_t k = 0; k < copies->count; k++) {
        const SassInstruction *at = copies->items[k];
        part_of[k] = at->loops_before < parts.loops_before_second        ? 0
                     : at->branches_before < parts.branches_before_third ? 1
                                                                         : 2;
        sizes[part_of[k]]++;
    }
    for (uint32_t copy = 0; copy < UNROLLED_COPIES; copy++) {
        changes[copy].piece_count = 0;
        changes[copy].only_when_aligned = false;
    }
    for (uint32_t k = 0; k < copies->count; k++) {
        uint32_t part = part_of[k], rounds = FIRST_COPY[part + 1] - FIRST_COPY[part];
        add_piece(&changes[FIRST_COPY[part] + dealt[part]++ * rounds / sizes[part]], 0, copies->items[k]->width);
    }
}

MachineAccess *compare_copies(Arena *arena, const Comparison *comparison, const CountedLoop *loop) {
    Parts parts;
    if (!find_parts(comparison, loop, &parts)) return NULL;
    MachineAccess *all = ARENA_NEW(arena, MachineAccess, (loop->last - loop->first) * UNROLLED_COPIES);
    bool matters = loop->count_varies;
    for (uint32_t i = loop->first; i < loop->last; i++) {
        MachineAccess *changes = all + (i - loop->first) * UNROLLED_COPIES;
        for (uint32_t copy = 0; copy < UNROLLED_COPIES; copy++) changes[copy] = comparison->changes[i];
        Copies copies = copies_of(comparison, i);
        if (is_same_in_each_round(changes, &copies)) continue;
        deal_out(changes, &copies, parts);
        matters = true;
    }
    return matters ? all : NULL;
}

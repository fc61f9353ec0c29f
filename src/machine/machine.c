// Sets each PTX access beside the machine instructions that came from it.
#include "machine/machine.h"

#include "base/containers.h"
#include "machine/accesses.h"
#include "machine/loops.h"

#include <string.h>

enum { WIDEST_ACCESS = 32, MERGED_BYTES = 16 };
enum { NEARBY = 64 }; // instructions

typedef struct {
    const SassInstruction *begin, *end;
} Span;

// The part of `code` that came from text before `offset` is taken off its front.
static Span take_before(Span *code, uint32_t offset) {
    const SassInstruction *low = code->begin, *high = code->end;
    while (low < high) {
        const SassInstruction *middle = low + (high - low) / 2;
        if (middle->source->text_offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    Span taken = {code->begin, low};
    code->begin = low;
    return taken;
}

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

// Spills of registers carry the line of whatever they are next to.
static bool performs(const SassInstruction *machine, PtxAccess access) {
    return machine->kind == access.kind && (machine->space == access.space || !machine->space || !access.space);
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
        if (!performs(at, access)) continue;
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
            if (distance < low->width || distance >= MERGED_BYTES || !performs(low, access) || !performs(high, access))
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

static bool differs(const MachineAccess *change) {
    return change->instruction && (change->lanes || change->place || change->piece_count != 1 ||
                                   change->pieces[0].width != access_of(change->instruction).width);
}

typedef struct {
    Arena *arena, scratch;
    MachineKernel *result;
    MachineAccess *changed;
    CountedLoop *loops; // the kernel's
} Inspection;

static bool is_unrolled(const CountedLoop *loop, const MachineAccess *changes, const Span *spans) {
    for (uint32_t i = loop->first; i < loop->last; i++) {
        if (!changes[i].piece_count) continue;
        uint32_t copies = 0;
        for (const SassInstruction *at = spans[i].begin; at < spans[i].end; at++)
            copies += performs(at, access_of(changes[i].instruction));
        if (copies == UNROLLED_COPIES * changes[i].piece_count) return true;
    }
    return false;
}

// Returns the old instruction's number for each of the result's, or NULL if nothing is unrolled.
static const uint32_t *follow_unrolling(Inspection *inspection, const MachineAccess *changes, const Span *spans) {
    size_t count = 0;
    for (size_t k = 0; k < arrlenu(inspection->loops); k++)
        if (is_unrolled(&inspection->loops[k], changes, spans)) inspection->loops[count++] = inspection->loops[k];
    uint32_t *origins = NULL;
    MachineKernel *result = inspection->result;
    if (count) result->function = loops_unroll(inspection->arena, result->function, inspection->loops, count, &origins);
    return origins;
}

static void compare_function(Inspection *inspection, const PtxFunction *function, Span code) {
    Arena *scratch = &inspection->scratch;
    MachineAccess *changes = ARENA_NEW(scratch, MachineAccess, function->instruction_count);
    Span *spans = ARENA_NEW(scratch, Span, function->instruction_count);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        spans[i] = take_before(&code, function->instructions[i].text_offset + 1);
        changes[i] = compare(&function->instructions[i], spans[i]);
    }
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (changes[i].piece_count) spread_across_rounds(function, changes, i);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (!changes[i].only_when_aligned) keep_split_neighbour(function, changes, i, spans[i]);

    const uint32_t *origins =
        function == inspection->result->function ? follow_unrolling(inspection, changes, spans) : NULL;
    if (origins) function = inspection->result->function;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        uint32_t origin = origins ? origins[i] : i;
        if (origin == UINT32_MAX || !differs(&changes[origin])) continue;
        arrput(inspection->changed, changes[origin]);
        arrlast(inspection->changed).instruction = &function->instructions[i];
    }
}

static void compare_module(Inspection *inspection, const Assembly *assembly, AssemblyRequest request) {
    SassInstruction *all = sass_read(assembly, request.kernel ? request.kernel->name : NULL);
    for (uint32_t f = 0; all && f < request.module->function_count; f++) {
        const PtxFunction *function = request.module->functions[f];
        Span rest = {all, all + arrlenu(all)};
        take_before(&rest, function->text_start);
        Span code = take_before(&rest, function->text_end);
        if (code.begin < code.end) compare_function(inspection, function, code);
    }
    arrfree(all);
}

// The driver supplies these; anything else that is declared but not defined needs a link step.
static bool needs_linking(const PtxFunction *function) {
    static const char *const SYSTEM_CALLS[] = {"vprintf", "malloc", "free", "__assertfail"};
    for (size_t i = 0; i < COUNT_OF(SYSTEM_CALLS); i++)
        if (!strcmp(function->name, SYSTEM_CALLS[i])) return false;
    return !function->is_defined;
}

static bool is_self_contained(const PtxModule *module) {
    for (uint32_t i = 0; i < module->function_count; i++)
        if (needs_linking(module->functions[i])) return false;
    for (uint32_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->is_extern && module->variables[i]->space != PTX_SHARED) return false;
    return true;
}

static bool makes_calls(const PtxFunction *function) {
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (has_opcode_of(&function->instructions[i], "call")) return true;
    return false;
}

static bool device_functions_may_change(const PtxModule *module) {
    for (uint32_t i = 0; i < module->function_count; i++)
        if (!module->functions[i]->is_kernel && accesses_may_change(module->functions[i])) return true;
    return false;
}

bool machine_inspect(MachineKernel *result, Arena *arena, const MachineTools *tools, const PtxFunction *kernel,
                     const PtxModule *const *modules, uint32_t module_count, Error *error) {
    *result = (MachineKernel){.function = kernel};
    Inspection inspection = {.arena = arena, .result = result, .loops = loops_with_varying_counts(kernel)};
    bool may_change = inspection.loops || accesses_may_change(kernel);
    bool calls = makes_calls(kernel), succeeded = true;
    for (uint32_t m = 0; m < module_count && succeeded; m++) {
        AssemblyRequest request = {.module = modules[m], .kernel = modules[m] == kernel->module ? kernel : NULL};
        request.relocatable = module_count > 1 || !is_self_contained(request.module);
        request.wants_listing = tools->nvdisasm && ((request.kernel && may_change) ||
                                                    (calls && device_functions_may_change(request.module)));
        if (!request.kernel && !request.wants_listing) continue;

        Assembly assembly;
        succeeded = machine_assemble(&assembly, &inspection.scratch, tools, request, error);
        if (succeeded && request.kernel) result->registers = sass_registers(&assembly, kernel->name);
        if (succeeded && request.wants_listing) compare_module(&inspection, &assembly, request);
        arena_release(&inspection.scratch);
    }
    result->changed_count = arrlenu(inspection.changed);
    result->changed = arena_copy(arena, inspection.changed, result->changed_count * sizeof(MachineAccess));
    arrfree(inspection.changed);
    arrfree(inspection.loops);
    return succeeded;
}

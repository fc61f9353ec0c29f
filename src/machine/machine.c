#include "machine/machine.h"

#include "base/containers.h"
#include "machine/accesses.h"
#include "machine/compare.h"

#include <string.h>

typedef struct {
    Arena *arena, scratch;
    MachineKernel *result;
    MachineAccess *changed;
    CountedLoop *loops; // the kernel's
} Inspection;

static void note_change(Inspection *inspection, MachineAccess change, const PtxInstruction *instruction) {
    if (!change.instruction) return;
    change.instruction = instruction;
    if (change.lanes || change.place || change.piece_count != 1 ||
        change.pieces[0].width != access_of(instruction).width)
        arrput(inspection->changed, change);
}

// Returns false if the kernel has no loop to unroll.
static bool unroll_kernel(Inspection *inspection, const Comparison *comparison) {
    const PtxFunction *kernel = inspection->result->function;
    MachineAccess **copies = ARENA_NEW(&inspection->scratch, MachineAccess *, kernel->instruction_count);
    size_t count = 0;
    for (size_t k = 0; k < arrlenu(inspection->loops); k++) {
        CountedLoop loop = inspection->loops[k];
        MachineAccess *all = compare_copies(&inspection->scratch, comparison, &loop);
        if (!all) continue;
        inspection->loops[count++] = loop;
        for (uint32_t i = loop.first; i < loop.last; i++) copies[i] = all + (i - loop.first) * UNROLLED_COPIES;
    }
    if (!count) return false;

    LoopOrigin *origins;
    kernel = inspection->result->function = loops_unroll(inspection->arena, kernel, inspection->loops, count, &origins);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        uint32_t old = origins[i].instruction;
        if (old != NO_ORIGIN)
            note_change(inspection, copies[old] ? copies[old][origins[i].copy] : comparison->changes[old],
                        &kernel->instructions[i]);
    }
    return true;
}

static void inspect_function(Inspection *inspection, const PtxFunction *function, Span code) {
    Comparison comparison = compare_function(&inspection->scratch, function, code);
    if (function == inspection->result->function && unroll_kernel(inspection, &comparison)) return;
    for (uint32_t i = 0; i < function->instruction_count; i++)
        note_change(inspection, comparison.changes[i], &function->instructions[i]);
}

static void inspect_module(Inspection *inspection, const Assembly *assembly, AssemblyRequest request) {
    SassInstruction *all = sass_read(assembly, request.kernel ? request.kernel->name : NULL);
    for (uint32_t f = 0; all && f < request.module->function_count; f++) {
        const PtxFunction *function = request.module->functions[f];
        Span rest = {all, all + arrlenu(all)};
        sass_take_before(&rest, function->text_start);
        Span code = sass_take_before(&rest, function->text_end);
        if (code.begin < code.end) inspect_function(inspection, function, code);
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
    Inspection inspection = {.arena = arena, .result = result, .loops = loops_find(kernel)};
    bool may_change = accesses_may_change(kernel);
    for (size_t k = 0; k < arrlenu(inspection.loops); k++) may_change |= inspection.loops[k].count_varies;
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
        if (succeeded && request.wants_listing) inspect_module(&inspection, &assembly, request);
        arena_release(&inspection.scratch);
    }
    result->changed_count = arrlenu(inspection.changed);
    result->changed = arena_copy(arena, inspection.changed, result->changed_count * sizeof(MachineAccess));
    arrfree(inspection.changed);
    arrfree(inspection.loops);
    return succeeded;
}

#include "engine/program.h"

#include "base/containers.h"
#include "engine/run/state.h"

#include <stdlib.h>

const PtxFunction *program_function(Program *program, const PtxFunction *declared) {
    return declared->is_defined ? declared : shget(program->visible_functions, declared->name);
}

uint64_t program_function_address(Program *program, const PtxFunction *declared) {
    const PtxFunction *function = program_function(program, declared);
    if (!function) return 0;
    // Each module has its own copy of an inline function, but they share one address.
    if (function->is_visible) function = shget(program->visible_functions, function->name);
    ptrdiff_t position = 0;
    while (position < arrlen(program->address_taken) && program->address_taken[position] != function) position++;
    if (position == arrlen(program->address_taken)) arrput(program->address_taken, function);
    return FUNCTION_WINDOW + position * FUNCTION_ADDRESS_STEP;
}

static bool initialize(Program *program, const PtxVariable *variable, Allocation *allocation) {
    if (variable->initial_bytes)
        memcpy(allocation->data, variable->initial, MIN(variable->initial_bytes, variable->bytes));
    for (uint32_t k = 0; k < variable->relocation_count; k++) {
        const PtxRelocation *relocation = &variable->relocations[k];
        uint64_t address = relocation->function ? program_function_address(program, relocation->function) : 0;
        if (relocation->variable) {
            const Allocation *target = program_variable(program, relocation->variable);
            if (!target) return false;
            address = target->info.address;
        }
        uint64_t value = (address + relocation->addend) >> relocation->shift;
        if (relocation->offset + relocation->bytes > variable->bytes) return false;
        memcpy(allocation->data + relocation->offset, &value, MIN(relocation->bytes, sizeof value));
    }
    return true;
}

static Allocation *allocate_variable(Program *program, const PtxVariable *variable) {
    MemoryKind kind = variable->is_managed ? MEMORY_MANAGED : MEMORY_VARIABLE;
    Allocation *allocation = memory_allocate(&program->engine->memory, variable->bytes, kind, NULL);
    if (!allocation) return NULL;
    allocation->info.symbol = variable->name;
    allocation->space = variable->space == PTX_CONST ? SPACE_CONSTANT : SPACE_GLOBAL;
    hmput(program->variables, variable, allocation);
    return allocation;
}

static bool is_in_device_memory(const PtxVariable *variable) {
    return variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
}

Allocation *program_variable(Program *program, const PtxVariable *variable) {
    Allocation *allocation = hmget(program->variables, variable);
    if (allocation || variable->is_extern || !is_in_device_memory(variable)) return allocation;
    // One that is declared inside a function.
    allocation = allocate_variable(program, variable);
    return allocation && initialize(program, variable, allocation) ? allocation : NULL;
}

typedef struct {
    char *key;
    const PtxVariable *value;
} VariableByName;

// All definitions come first, since an initial value may hold another variable's address.
static bool link_variables(Program *program, const PtxVariable **variables, Error *error) {
    VariableByName *visible = NULL;
    const PtxVariable **defined = NULL;
    bool ok = true;
    for (ptrdiff_t k = 0; ok && k < arrlen(variables); k++) {
        const PtxVariable *variable = variables[k];
        if (variable->is_extern || (variable->is_visible && shget(visible, variable->name))) continue;
        if (variable->is_visible) shput(visible, variable->name, variable);
        arrput(defined, variable);
        if (!allocate_variable(program, variable))
            ok = fail(error, "the %lu bytes of %s do not fit in device memory", variable->bytes, variable->name);
    }
    for (ptrdiff_t k = 0; ok && k < arrlen(variables); k++) {
        const PtxVariable *variable = variables[k], *definition = shget(visible, variable->name);
        if (!definition || !(variable->is_extern || variable->is_visible)) continue;
        Allocation *allocation = hmget(program->variables, definition);
        hmput(program->variables, variable, allocation);
    }
    for (ptrdiff_t k = 0; ok && k < arrlen(defined); k++)
        if (!initialize(program, defined[k], hmget(program->variables, defined[k])))
            ok = fail(error, "the initial value of %s names a variable that is not defined", defined[k]->name);
    shfree(visible);
    arrfree(defined);
    return ok;
}

static void note_addresses_taken(Program *program, const PtxFunction *function) {
    for (uint32_t k = 0; k < function->instruction_count; k++) {
        const PtxInstruction *instruction = &function->instructions[k];
        for (uint32_t position = 0; position < instruction->operand_count; position++)
            if (instruction->operands[position].kind == PTX_FUNCTION && strcmp(instruction->opcode, "call") != 0)
                program_function_address(program, instruction->operands[position].function);
    }
}

Program *engine_load(Engine *engine, const PtxModule *const *modules, uint32_t count, Error *error) {
    Program *program = or_out_of_memory(calloc(1, sizeof *program));
    program->engine = engine;
    arrput(engine->programs, program);
    const PtxVariable **variables = NULL;
    for (uint32_t m = 0; m < count; m++) {
        arrput(program->modules, modules[m]);
        for (uint32_t k = 0; k < modules[m]->function_count; k++) {
            const PtxFunction *function = modules[m]->functions[k];
            if (function->is_defined && function->is_visible && !shget(program->visible_functions, function->name))
                shput(program->visible_functions, function->name, function);
        }
        for (uint32_t k = 0; k < modules[m]->variable_count; k++)
            if (is_in_device_memory(modules[m]->variables[k])) arrput(variables, modules[m]->variables[k]);
    }
    for (uint32_t m = 0; m < count; m++)
        for (uint32_t k = 0; k < modules[m]->function_count; k++)
            note_addresses_taken(program, modules[m]->functions[k]);
    bool ok = link_variables(program, variables, error);
    arrfree(variables);
    return ok ? program : NULL;
}

bool engine_variable(const Program *program, const PtxModule *module, const char *name, MemoryInfo *info) {
    for (ptrdiff_t m = 0; m < arrlen(program->modules); m++) {
        const PtxModule *searched = program->modules[m];
        for (uint32_t k = 0; (!module || module == searched) && k < searched->variable_count; k++) {
            if (strcmp(searched->variables[k]->name, name) != 0) continue;
            const Allocation *allocation = program_variable((Program *)program, searched->variables[k]);
            if (allocation) *info = allocation->info;
            return allocation;
        }
    }
    return module && engine_variable(program, NULL, name, info);
}

Kernel *engine_kernel(Program *program, const PtxFunction *function, Error *error) {
    Kernel *kernel = hmget(program->kernels, function);
    if (!kernel && (kernel = kernel_decode(program, function, error))) hmput(program->kernels, function, kernel);
    return kernel;
}

const KernelInfo *engine_kernel_info(const Kernel *kernel) { return &kernel->info; }

void program_destroy(Program *program) {
    for (ptrdiff_t k = 0; k < hmlen(program->kernels); k++) kernel_destroy(program->kernels[k].value);
    hmfree(program->kernels);
    hmfree(program->variables);
    shfree(program->visible_functions);
    arrfree(program->modules);
    arrfree(program->address_taken);
    free(program);
}

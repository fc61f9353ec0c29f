// Modules linked together: where their variables are, and what their external names mean.
#pragma once
#include "engine/memory/allocations.h"

struct Program {
    Engine *engine;
    const PtxModule **modules;
    struct {
        const PtxVariable *key;
        Allocation *value;
    } * variables;
    struct {
        char *key;
        const PtxFunction *value;
    } * visible_functions;
    struct {
        const PtxFunction *key;
        Kernel *value;
    } * kernels;
    // Whatever an indirect call can reach. A function's address is its position here, in FUNCTION_WINDOW.
    const PtxFunction **address_taken;
};

enum { FUNCTION_ADDRESS_STEP = 16 };

void program_destroy(Program *program);
// The definition that a declaration stands for, or NULL.
const PtxFunction *program_function(Program *program, const PtxFunction *declared);
uint64_t program_function_address(Program *program, const PtxFunction *declared); // 0 if it has no definition
Allocation *program_variable(Program *program, const PtxVariable *variable);      // NULL if it has no definition

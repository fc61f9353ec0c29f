// The matrix instructions.
#include "engine/matrix/matrix.h"

static void lower_wmma(Lowering *lowering) {
    static void (*const RULES[])(Lowering *) = {lower_wmma_load, lower_wmma_store, lower_wmma_mma};
    int choice = take_one_of(lowering, "load store mma");
    if (choice < 0)
        refuse(lowering, NULL);
    else
        RULES[choice](lowering);
}

static void refuse_warpgroup(Lowering *lowering) {
    refuse(lowering, "Hopper's warpgroup products (wgmma) are not supported; mma and wmma are");
}

static void refuse_tensor_memory(Lowering *lowering) {
    refuse(lowering, "Blackwell's tensor memory (tcgen05) is not supported; mma and wmma are");
}

const InstructionRule matrix_rules[] = {
    {"ldmatrix", lower_ldmatrix}, {"stmatrix", lower_stmatrix}, {"movmatrix", lower_movmatrix},    {"mma", lower_mma},
    {"wmma", lower_wmma},         {"wgmma", refuse_warpgroup},  {"tcgen05", refuse_tensor_memory}, {NULL, NULL},
};

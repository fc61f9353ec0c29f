// Sets each PTX access beside the machine instructions that came from it.
#pragma once
#include "machine/loops.h"
#include "machine/sass.h"

// Both arrays have an item for each instruction. A change names no instruction if that is no access.
typedef struct {
    MachineAccess *changes;
    Span *code;
} Comparison;

Comparison compare_function(Arena *arena, const PtxFunction *function, Span code);

// If ptxas has unrolled the loop in a way that matters, returns an array of UNROLLED_COPIES changes for each of the
// loop's instructions. Else NULL.
MachineAccess *compare_copies(Arena *arena, const Comparison *comparison, const CountedLoop *loop);

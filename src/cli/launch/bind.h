// A parsed launch held against a kernel's parameters: the bytes to pass, and the buffers to make.
#pragma once
#include "advise/names.h"
#include "cli/launch/npy.h"
#include "cli/launch/syntax.h"

typedef struct {
    const Argument *argument;
    void *pointer; // where its address goes, among the launch's arguments
    uint64_t length, element_bytes;
    const Field *scalars; // of one element
    uint32_t scalar_count;
    NpyHeader file;
} Buffer;

typedef struct {
    const LaunchText *text;
    const PtxFunction *function;
    void **arguments; // as LaunchConfig takes them
    const Buffer *buffers;
    uint32_t buffer_count;
} BoundLaunch;

// The kernel's parameters from the best source there is: DWARF, its mangled name, or PTX alone.
const Field *bind_parameters(Arena *arena, Names *names, const PtxFunction *kernel);
// "add(int n, float* x)"
const char *bind_signature(Arena *arena, Names *names, const PtxFunction *kernel);

bool bind_launch(BoundLaunch *bound, Arena *arena, Names *names, const PtxFunction *kernel, const LaunchText *text,
                 Error *error);

// The command line of `check` and `exec`.
#pragma once
#include "base/error.h"
#include "model/gpu.h"

typedef struct {
    const Gpu *gpu; // NULL: the local one, or else the default
    const char *json;
    bool quiet, accesses, help;
    uint32_t threads, sample_blocks;
    uint64_t instruction_budget;

    // stb arrays
    const char **kernels, **launches;
    const char **compiler; // all that is not ours: sources and nvcc's flags
    const char **command;  // what follows `--`
} Options;

// With `bare_command`, the first word that is not an option starts the command, as `--` does.
bool options_parse(Options *options, char **arguments, bool bare_command, Error *error);
void options_release(Options *options);

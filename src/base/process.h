// Running another program to its end, with no shell, and reading what it printed.
#pragma once
#include "base/arena.h"
#include "base/error.h"

typedef struct {
    int status;            // its exit status, or 128 plus the signal that ended it
    char *output, *errors; // standard output and standard error, in the arena, each followed by a NUL
    size_t output_length;
} ProcessResult;

// `arguments` ends with NULL; PATH is searched if the first has no slash. Standard input is empty.
// Fails only if the program could not be run.
bool process_run(ProcessResult *result, Arena *arena, const char *const *arguments, Error *error);

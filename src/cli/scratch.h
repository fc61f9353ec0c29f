// A temporary folder that is removed however this process ends.
#pragma once
#include "base/arena.h"
#include "base/error.h"

#include <sys/types.h>

typedef struct {
    const char *path;
    pid_t janitor;
    int lifeline;
} Scratch;

bool scratch_create(Scratch *scratch, Arena *arena, Error *error);
void scratch_remove(Scratch *scratch);

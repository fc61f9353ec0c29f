// The second compilation, with -G, that gives the user's names. It runs beside the check and never fails it.
#pragma once
#include "advise/names.h"

#include <sys/types.h>

typedef struct {
    const char *folder;       // to compile in; NULL for the working one
    const char *const *words; // flags and one source, up to a NULL
} Recipe;

typedef struct {
    pid_t worker; // 0 when none runs
    const char *folder;
    size_t count;
} NamesJob;

void names_job_start(NamesJob *job, const char *nvcc, uint32_t architecture, const char *scratch, const Recipe *recipes,
                     size_t count);
// Waits up to `seconds` more, then adds what is ready to `names`.
void names_job_finish(NamesJob *job, Names *names, double seconds);

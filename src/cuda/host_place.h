// Lines of the running program's host code, from its debug information.
#pragma once
#include "ptx/ptx.h"

// A zeroed HostPlaces is ready. It reads nothing until it is first asked.
typedef struct {
    struct Dwfl *modules;
    struct {
        const void *key;
        SourcePlace value;
    } * by_address;
    Arena arena;
} HostPlaces;

// The user's line that `caller` returns to or, failing that, the innermost one on the stack.
// `caller` may be NULL. `file` is NULL if no line is known.
SourcePlace host_place(HostPlaces *places, const void *caller);
void host_places_release(HostPlaces *places);

// The kernels of some modules, each with a launch to edit.
#pragma once
#include "advise/names.h"

const char *listing_of_launches(Arena *arena, Names *names, const PtxFunction *const *kernels, size_t count);

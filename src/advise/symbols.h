// Linker symbols as the user spelled them.
#pragma once
#include "base/arena.h"

// "void ns::scale<float>(float*, int)". A symbol that is not mangled comes back as it is.
const char *symbol_demangled(Arena *arena, const char *symbol);
// "ns::scale<float>"
const char *symbol_kernel_name(Arena *arena, const char *symbol);
// "scale"
const char *symbol_bare_name(Arena *arena, const char *symbol);
// "float*", "int": an stb array that the caller frees. Empty if the symbol does not say.
const char **symbol_parameter_types(Arena *arena, const char *symbol);

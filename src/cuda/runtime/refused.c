// Every function of CUDA's runtime exists, so that programs link. Those that no other file defines refuse by name.
// CUDA's headers stay out of this file, since these definitions ignore their parameters.
#include "cuda/runtime/refused.h"

#define REFUSED(name)                                                                                                  \
    __attribute__((weak, visibility("default"))) void name(void) { refuse_call(#name); }
#include "runtime_functions.inc"

#include "base/arena.h"

#include <stdlib.h>

#define STBDS_REALLOC(context, memory, bytes) or_out_of_memory(realloc(memory, bytes))
#define STBDS_FREE(context, memory) free(memory)
#define STB_DS_IMPLEMENTATION
#include "base/containers.h"

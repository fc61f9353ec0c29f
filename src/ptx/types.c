#include "ptx/ptx.h"

#include <string.h>

static const struct {
    const char *spelling;
    unsigned bits;
} TYPES[PTX_TYPE_COUNT] = {
#define X(constant, spelling, bits) [PTX_##constant] = {spelling, bits},
    PTX_TYPES(X)
#undef X
};

PtxType ptx_type_named(const char *spelling) {
    for (PtxType type = PTX_NO_TYPE + 1; type < PTX_TYPE_COUNT; type++)
        if (spelling[0] == TYPES[type].spelling[0] && !strcmp(spelling, TYPES[type].spelling)) return type;
    return PTX_NO_TYPE;
}

unsigned ptx_type_bits(PtxType type) { return TYPES[type].bits; }

// Moves tiles of 32-bit registers to and from rows of 16 bytes in shared memory, as LDSM and STSM do.
#pragma once
#include "engine/matrix/matrix.h"

enum { MAX_TILES_MOVED = 4 };

// Lane 8i + r gives the address of row r of tile i.
void emit_tile_load(Lowering *lowering, PtxSpace space, Address rows, const Value *tiles, uint32_t count,
                    bool transposes);
// Of a tile of 16-bit elements. Returns `to`.
Value emit_transpose(Lowering *lowering, Value to, Value from);

// What ptxas makes of a kernel, read from the real compiler's output.
#pragma once
#include "ptx/ptx.h"

typedef struct {
    const char *ptxas, *nvdisasm; // paths; with no nvdisasm, only the registers are found
    uint32_t architecture;        // 90 for sm_90
    const char *scratch;          // a folder for temporary files and for results shared between processes
} MachineTools;

enum { MACHINE_MAX_PIECES = 4 };

typedef enum {
    MACHINE_EVERY_LANE,
    MACHINE_SAME_ADDRESS_MERGED, // a shared atomic whose lanes on one address cost as one (ATOMS.POPC.INC)
    MACHINE_ONE_LANE,            // an atomic that a warp vote turns into one lane's
    MACHINE_COMPARE_AND_SWAP,    // a shared atomic with two operands (ATOMS.CAS)
    MACHINE_RETRY_LOOP,          // a shared atomic that the card lacks, made of loads and ATOMS.CAST.SPIN
} MachineLanes;

// The hardware's requests for one PTX memory instruction: none if ptxas dropped it or folded it into a neighbour.
typedef struct {
    const PtxInstruction *instruction;
    const SourcePlace *place; // where the machine code's line table puts it, if PTX gave it no line; else NULL
    MachineLanes lanes;
    bool only_when_aligned; // merged across a loop's rounds: a request only if the address is a multiple of its width
    uint32_t piece_count;
    struct {
        int32_t offset; // from the PTX instruction's own address, once that is rounded down to a multiple of `width`
        uint32_t width;
    } pieces[MACHINE_MAX_PIECES];
} MachineAccess;

typedef struct {
    // What to run: the kernel, or a copy whose loops are unrolled as ptxas does it, where that changes the requests.
    const PtxFunction *function;
    uint32_t registers;
    const MachineAccess *changed; // only those that differ from the PTX
    uint32_t changed_count;
} MachineKernel;

// Covers the kernel and the functions that it calls. `modules` are all that are linked with it, its own included.
bool machine_inspect(MachineKernel *result, Arena *arena, const MachineTools *tools, const PtxFunction *kernel,
                     const PtxModule *const *modules, uint32_t module_count, Error *error);

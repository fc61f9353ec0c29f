// A launch with real work to do that leaves most of the card idle.
#include "advise/rules.h"
#include "advise/symbols.h"
#include "advise/words.h"
#include "base/containers.h"

// Below both of these a launch takes about as long as starting it does, however it is shaped.
enum { LONG_BLOCK_INSTRUCTIONS = 10000, LONG_WARP_INSTRUCTIONS = 2000 };
// An SM needs many warps to hide the latency of memory; this few is surely too few.
enum { FEW_WARPS_PER_SM = 2 };

typedef enum { FILLED, FEW_BLOCKS, FEW_WARPS, FEW_LANES } Shortage;

typedef struct {
    Shortage shortage;
    uint64_t blocks, threads, warps; // `threads` in a block, `warps` in the grid
    double room;                     // how many times more the card could do at once
} Fill;

static Fill fill_of(const LaunchRecord *launch, const Gpu *gpu) {
    Fill fill = {.blocks = dim3_volume(launch->grid), .threads = dim3_volume(launch->block)};
    fill.warps = fill.blocks * ((fill.threads + WARP_SIZE - 1) / WARP_SIZE);
    if (launch->outcome != LAUNCH_FINISHED || launch->place.in_library || !fill.warps) return fill;

    uint64_t work = launch->warp_instructions;
    bool long_warps = work / fill.warps >= LONG_WARP_INSTRUCTIONS;
    if (!long_warps && work / MIN(fill.blocks, gpu->sm_count) < LONG_BLOCK_INSTRUCTIONS) return fill;
    if (2 * fill.blocks <= gpu->sm_count) {
        fill.shortage = FEW_BLOCKS;
        fill.room = (double)gpu->sm_count / (double)fill.blocks;
    } else if (2 * fill.threads <= WARP_SIZE) {
        fill.shortage = FEW_LANES;
        fill.room = (double)WARP_SIZE / (double)fill.threads;
    } else if (long_warps && fill.warps <= FEW_WARPS_PER_SM * gpu->sm_count) {
        fill.shortage = FEW_WARPS;
        fill.room = 2.0 * FEW_WARPS_PER_SM * gpu->sm_count / (double)fill.warps;
    }
    return fill;
}

double underfilled_waste(const LaunchRecord *launch, const Gpu *gpu) {
    Fill fill = fill_of(launch, gpu);
    return fill.shortage == FILLED ? 0 : (fill.room - 1) * (double)MAX(1, launch_traffic(launch));
}

void underfilled_describe(const Draft *draft) {
    Arena *arena = draft->arena;
    Finding *finding = draft->finding;
    const Gpu *gpu = draft->gpu;
    Fill fill = fill_of(draft->launch, gpu);
    const char *label;
    if (fill.shortage == FEW_LANES) {
        finding->message = arena_format(arena, "each warp uses %u of its %d lanes", (unsigned)fill.threads, WARP_SIZE);
        label = arena_format(arena, "launched with %s a block", words_count(arena, fill.threads, "thread"));
        finding->help = "use blocks of 128 or 256 threads, and fewer of them";
    } else {
        finding->message = fill.shortage == FEW_BLOCKS
                               ? arena_format(arena, "%u of the %s's %u SMs have nothing to do",
                                              gpu->sm_count - (unsigned)fill.blocks, gpu->name, gpu->sm_count)
                               : arena_format(arena, "each SM of the %s gets at most %d of the %u warps it can hold",
                                              gpu->name, FEW_WARPS_PER_SM, gpu->threads_per_sm / WARP_SIZE);
        label = arena_format(arena, "launched with %s of %s; a block runs on one SM",
                             words_count(arena, fill.blocks, "block"), words_count(arena, fill.threads, "thread"));
        finding->help = arena_format(
            arena, "split the work over more blocks, with blockIdx in the index: this card holds %s at once",
            words_count(arena, (uint64_t)gpu->sm_count * gpu->threads_per_sm, "thread"));
    }
    draft_label(draft, (Label){finding->place, symbol_bare_name(arena, draft->launch->kernel), true, label});
    draft_note(draft,
               arena_format(arena, "each warp runs %s, one after another",
                            words_count(arena, draft->launch->warp_instructions / MAX(1, fill.warps), "instruction")));
}

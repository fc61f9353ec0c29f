// Barriers of a block. As in the hardware, a warp arrives once all its live lanes have, and threads that have exited
// are not waited for.
#include "engine/run/run.h"

static void order_accesses(Block *block, uint32_t number) {
    const Barrier *barrier = &block->barriers[number];
    const BarrierSite *site = barrier->op->data;
    if (barrier->waiting_warps == block->live_warps) {
        races_new_phase(block->races);
        block->read_only_phase = !barrier->is_mixed && site->opens_read_only_phase;
        return;
    }
    EACH_ACTIVE_LANE (warp, barrier->waiting_warps) races_acquire(block->races, warp, number);
}

static void release_if_complete(Block *block, uint32_t number) {
    Barrier *barrier = &block->barriers[number];
    bool complete = barrier->expected_warps ? (uint32_t)__builtin_popcount(barrier->warps) >= barrier->expected_warps
                                            : !(block->live_warps & ~barrier->warps);
    if (!complete || !barrier->warps) return;
    if (!barrier->expected_warps) check_barrier_divergence(block, number);
    if (block->races) order_accesses(block, number);
    EACH_ACTIVE_LANE (index, barrier->waiting_warps) {
        Warp *warp = &block->warps[index];
        warp->barrier_result = barrier->true_votes | (barrier->threads - barrier->true_votes) << 16;
        warp_wake(warp, PATH_AT_BARRIER, warp->at_barrier[number]);
        warp->at_barrier[number] = 0;
    }
    *barrier = (Barrier){0};
    block->open_barriers &= ~(1U << number);
}

static void arrive_if_whole(Warp *warp, uint32_t number, bool waits) {
    Block *block = warp->block;
    Barrier *barrier = &block->barriers[number];
    if (warp->alive && warp->at_barrier[number] == warp->alive) {
        barrier->warps |= 1U << warp->number;
        if (waits)
            barrier->waiting_warps |= 1U << warp->number;
        else
            warp->at_barrier[number] = 0;
        if (block->races && barrier->expected_warps) races_release(block->races, warp->number, number);
    }
    release_if_complete(block, number);
}

const Op *barrier_arrive(Warp *warp, const Op *op, Mask mask) {
    const BarrierSite *site = op->data;
    const Slot *slot = op->slots;
    uint32_t number = row32(warp, *slot++)[first_lane(mask)] % BARRIER_COUNT;
    Barrier *barrier = &warp->block->barriers[number];
    if (op->mode & BARRIER_HAS_COUNT) {
        uint32_t warps = (row32(warp, *slot++)[first_lane(mask)] + WARP_SIZE - 1) / WARP_SIZE;
        barrier->expected_warps = warps;
    }
    if (op->mode & BARRIER_HAS_VOTE) {
        note_use(warp, op, *slot, mask, true);
        barrier->threads += __builtin_popcount(mask);
        barrier->true_votes += __builtin_popcount(predicate(warp, *slot) & mask);
    }
    barrier->is_mixed |= barrier->op && barrier->op != op;
    if (!barrier->op) barrier->op = op;
    warp->block->open_barriers |= 1U << number;
    warp->at_barrier[number] |= mask;
    if (site->waits) warp_divert(warp, op, mask, (Path){op + 1, warp->frame, .state = PATH_AT_BARRIER});
    arrive_if_whole(warp, number, site->waits);
    return op + 1;
}

void barriers_after_exit(Warp *warp) {
    EACH_ACTIVE_LANE (number, warp->block->open_barriers) {
        bool waits = false;
        for (uint32_t k = 0; k < warp->path_count; k++)
            waits |= warp->paths[k].state == PATH_AT_BARRIER && warp->paths[k].mask & warp->at_barrier[number];
        arrive_if_whole(warp, number, waits);
    }
}

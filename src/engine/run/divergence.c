// A barrier is divergent when threads skip it and then touch shared memory, or stop coming to it while others go on.
// Threads that leave for good before they first reach it are within their rights.
#include "engine/run/run.h"

#include "base/containers.h"

static void report(Warp *warp, const Op *barrier, Mask lanes, const Op *access) {
    FaultRecord fault = {.kind = FAULT_BARRIER, .space = SPACE_SHARED};
    if (access) {
        fault.other_place = access->detail->instruction->place;
        fault.other_thread = thread_id(warp, first_lane(lanes)).thread;
        fault.other_op = ((const Site *)access->data)->kind;
    } else {
        fault.detail = "stops coming to it while other threads of the block go on";
    }
    report_fault(warp, barrier, lanes, fault);
    // From here on the block's threads are out of step, and every later barrier would look wrong too.
    warp->block->has_divergent_barrier = true;
}

static void flush(SharedTrail *trail) {
    EACH_ACTIVE_LANE (lane, trail->latest_lanes) trail->by_lane[lane] = trail->latest;
    trail->lanes |= trail->latest_lanes;
    trail->latest_lanes = 0;
}

void trail_lanes_changed(Warp *warp, const Op *op, Mask mask) {
    SharedTrail *trail = &warp->trail;
    trail->latest_lanes &= ~mask;
    flush(trail);
    trail->latest_lanes = mask;
    if (trail->skippers & mask) report(warp, trail->skipped, trail->skippers & mask, op);
    trail->skippers &= ~mask;
}

static bool follows(const Op *op, const Op *barrier) {
    const BarrierSite *site = barrier->data;
    uint32_t distance = op->detail->index - barrier->detail->index;
    return distance < site->follower_count && site->followers[distance / 8] >> distance % 8 & 1;
}

static uint64_t identity_of(const Op *barrier) { return ((const BarrierSite *)barrier->data)->identity; }

static bool was_passed(const Block *block, const Op *barrier) {
    for (ptrdiff_t k = arrlen(block->barriers_passed); k-- > 0;)
        if (block->barriers_passed[k] == identity_of(barrier)) return true;
    return false;
}

// `lanes` are not at `barrier`: they have exited, or wait at one that follows it.
static void judge_absent(Warp *warp, const Op *barrier, Mask lanes) {
    SharedTrail *trail = &warp->trail;
    flush(trail);
    Mask touched = 0;
    EACH_ACTIVE_LANE (lane, lanes & trail->lanes) touched |= (Mask)follows(trail->by_lane[lane], barrier) << lane;
    if (was_passed(warp->block, barrier)) {
        report(warp, barrier, lanes, NULL);
        return;
    }
    if (touched) report(warp, barrier, touched, trail->by_lane[first_lane(touched)]);
    trail->skippers |= lanes & ~touched;
    trail->skipped = barrier;
}

// Of the barriers that threads wait at, the first in the code is the one that the others may have avoided.
static const Op *earliest_barrier(const Block *block, uint32_t number) {
    const Op *earliest = block->barriers[number].op;
    EACH_ACTIVE_LANE (index, block->barriers[number].waiting_warps) {
        const Warp *warp = &block->warps[index];
        for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            if (path->state == PATH_AT_BARRIER && follows(earliest, path->op - 1)) earliest = path->op - 1;
    }
    return earliest;
}

void check_barrier_divergence(Block *block, uint32_t number) {
    const Barrier *barrier = &block->barriers[number];
    const Op *op = barrier->is_mixed ? earliest_barrier(block, number) : barrier->op;
    bool has_absentees = (barrier->is_mixed || block->has_exits_in_phase) && !block->has_divergent_barrier;

    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (has_absentees) {
            Mask absent = warp->exited_in_phase;
            for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
                if (path->state == PATH_AT_BARRIER && follows(path->op - 1, op)) absent |= path->mask;
            if (absent) judge_absent(warp, op, absent);
        }
        warp->exited_in_phase = warp->trail.lanes = warp->trail.latest_lanes = 0;
    }
    block->has_exits_in_phase = false;
    if (identity_of(op) && !was_passed(block, op)) arrput(block->barriers_passed, identity_of(op));
}

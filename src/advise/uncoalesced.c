// A warp's lanes touch more 32-byte sectors of global memory than their data needs.
#include "advise/pattern.h"
#include "advise/rules.h"
#include "advise/words.h"

#include <stdlib.h>

enum { WIDEST_ACCESS = 16 };

// A start that is only misaligned costs one sector more, so it stays under this ratio unless the warp is nearly empty.
static bool wastes_much(const AccessRecord *access) {
    return 4 * access->cost >= 7 * access->ideal && access->cost - access->ideal > access->requests;
}

// In a wide block, neighbouring lanes that take neighbouring elements are doing what they can, if what is lost comes
// from lanes that sit out, or from runs of half a sector, as in wmma's loads, whose other half the next request takes.
static bool is_in_order(const LaunchRecord *launch, const AccessRecord *access) {
    Pattern pattern = pattern_of(launch, access);
    if (!pattern.regular || pattern.run < WARP_SIZE || llabs(pattern.stride) != access->width) return false;
    return pattern.exact || access->cost <= 2 * access->ideal;
}

uint64_t uncoalesced_waste(const LaunchRecord *launch, const AccessRecord *access) {
    if (access->space != SPACE_GLOBAL || access->place.in_library || !wastes_much(access)) return 0;
    return is_in_order(launch, access) ? 0 : access->cost - access->ideal;
}

// As much data goes the other way, coalesced: swapping the axes would only move the waste there.
static bool is_transpose(const LaunchRecord *launch, const AccessRecord *strided) {
    for (uint32_t i = 0; i < launch->access_count; i++) {
        const AccessRecord *other = &launch->accesses[i];
        if (other->space != SPACE_GLOBAL || other->op == strided->op || other->lanes != strided->lanes) continue;
        Pattern pattern = pattern_of(launch, other);
        if (pattern.regular && pattern.stride == other->width) return true;
    }
    return false;
}

static const char *help_for_stride(const LaunchRecord *launch, const AccessRecord *access, uint64_t step) {
    uint64_t warps = dim3_volume(launch->grid) * ((dim3_volume(launch->block) + WARP_SIZE - 1) / WARP_SIZE);
    if (launch->block.x == 1) return "make the block at least 32 wide in x, and let threadIdx.x choose the column";
    if (step <= WIDEST_ACCESS)
        return "if a thread uses the elements in between, move them as one vector such as float2; or keep each in an "
               "array of its own";
    if (is_transpose(launch, access) && (launch->block.y > 1 || launch->grid.y > 1))
        return "this is a transpose, so no launch shape coalesces both sides: go through a tile in shared memory";
    if (launch->block.y > 1)
        return "swap the roles of x and y, in the kernel and in the grid, so that threadIdx.x chooses the column";
    if (access->requests > warps)
        return "let neighbouring threads take neighbouring elements: start at threadIdx.x, step by blockDim.x; if each "
               "thread sums a row, give the row to a warp and combine with shuffles";
    return "let neighbouring threads take neighbouring elements, or store the data in the order that threads use it";
}

void uncoalesced_describe(const Draft *draft) {
    Arena *arena = draft->arena;
    Finding *finding = draft->finding;
    Waste worst = waste_label(draft, uncoalesced_waste);
    const AccessRecord *access = worst.access;
    const Type *element = worst.view.item ? type_without_arrays(worst.view.item) : NULL;

    const char *cause;
    if (pattern_spans_allocations(access)) {
        cause = "each follows a pointer of its own";
        finding->help =
            "keep the data in one allocation, laid out so that neighbouring threads take neighbouring elements";
    } else if (!worst.pattern.regular) {
        cause = "there is no fixed stride";
        finding->help = access->op == OP_ATOMIC
                            ? "gather each block's updates in shared memory, then add them to global memory in order"
                            : "sort or group the indices, so that neighbouring threads touch neighbouring elements";
    } else if (element && element->kind == TYPE_STRUCT && worst.step == element->bytes && worst.step > access->width) {
        cause = arena_format(arena, "each takes %u of the %s of a %s", access->width,
                             words_count(arena, worst.step, "byte"), element->name);
        finding->help =
            "keep each field in an array of its own, or align the struct to 8 or 16 bytes and move it whole";
    } else if (worst.step <= access->width && worst.pattern.run < WARP_SIZE) {
        cause = arena_format(arena, "the block is %u wide, so a warp is spread over %u rows", worst.pattern.run,
                             (WARP_SIZE + worst.pattern.run - 1) / worst.pattern.run);
        finding->help = "make the block 32 wide in x, or a multiple of that";
    } else if (worst.step <= access->width) {
        cause = "the lanes take short runs that lie far apart";
        finding->help =
            "let more neighbouring threads share each row, so that every run fills whole sectors of 32 bytes";
    } else {
        cause = arena_format(arena, "threadIdx.%c is multiplied by %s", worst.pattern.axis,
                             pattern_stride(arena, &worst.view, &worst.pattern));
        finding->help = help_for_stride(draft->launch, access, worst.step);
    }
    finding->message =
        arena_format(arena, "each warp moves %sx the memory it uses", words_ratio(arena, access->cost, access->ideal));
    draft_note(draft, arena_format(arena, "%s: %s", pattern_sentence(arena, &worst.view, access), cause));
}

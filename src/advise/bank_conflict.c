// A warp's lanes want different words of one shared-memory bank, and are served in turn.
#include "advise/pattern.h"
#include "advise/rules.h"
#include "advise/words.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BANKS = 32, BANK_BYTES = 4 };

uint64_t bank_conflict_waste(const LaunchRecord *launch, const AccessRecord *access) {
    if (access->space != SPACE_SHARED || access->place.in_library || 4 * access->cost < 7 * access->ideal) return 0;
    if (access->op == OP_ATOMIC) {
        // Atomics that meet on one address, as in a histogram, take turns whatever the layout.
        Pattern pattern = pattern_of(launch, access);
        if (!pattern.regular || pattern.stride == 0) return 0;
    }
    return access->cost - access->ideal;
}

static int banks_touched(const AccessRecord *access) {
    int64_t offsets[WARP_SIZE];
    uint32_t banks = 0;
    for (int i = pattern_first_lanes(access, WARP_SIZE, offsets, NULL); i--;)
        for (uint32_t byte = 0; byte < access->width; byte += BANK_BYTES)
            banks |= 1u << ((uint64_t)offsets[i] + byte) / BANK_BYTES % BANKS;
    return __builtin_popcount(banks);
}

// Enough to move each row on by one bank, or by one access if that is wider, which keeps it aligned.
static const char *help_for_rows(Arena *arena, const ArrayView *view, const Type *row) {
    uint64_t length = row->bytes / view->element_bytes;
    uint64_t shift = view->width > BANK_BYTES ? view->width : BANK_BYTES;
    uint64_t padding = (shift + view->element_bytes - 1) / view->element_bytes;
    return arena_format(
        arena, "pad the rows of %s from %" PRIu64 " elements to %" PRIu64 ", so that a column spreads over the banks",
        view->name, length, length + padding);
}

void bank_conflict_describe(const Draft *draft) {
    Arena *arena = draft->arena;
    Finding *finding = draft->finding;
    const AccessRecord *access = waste_label(draft, bank_conflict_waste);
    ArrayView view = draft_view(draft, &access->array, access->width);
    Pattern pattern = pattern_of(draft->launch, access);
    uint64_t step = (uint64_t)llabs(pattern.stride);
    const Type *row = view.item;
    while (row && row->kind == TYPE_ARRAY && row->inner->kind == TYPE_ARRAY) row = row->inner;

    int banks = banks_touched(access);
    const char *cause =
        banks == 1 ? "all in one bank" : arena_format(arena, "in only %d of the %d banks", banks, BANKS);
    if (pattern.regular && step > access->width)
        cause = arena_format(arena, "a stride of %s puts them %s", pattern_stride(arena, &view, &pattern), cause);
    else if (banks > BANKS / 2)
        cause = "several meet in one bank";

    if (pattern.regular && row && row->kind == TYPE_ARRAY && step == row->bytes)
        finding->help = help_for_rows(arena, &view, row);
    else if (pattern.regular && step % (BANKS * BANK_BYTES / 2) == 0 && step)
        finding->help = "pad each row by one element, so that the stride is odd and a column spreads over the banks";
    else if (pattern.regular && step > access->width)
        finding->help = "let neighbouring threads take neighbouring elements, or make the stride odd";
    else if (pattern.regular && pattern.run < WARP_SIZE)
        finding->help = "a warp spans several rows of this narrow block: make the block 32 wide, or choose a row "
                        "length that starts each of them in other banks";
    else
        finding->help = "lay the array out so that a warp's lanes fall in different banks: bank = byte offset / 4 % 32";

    finding->message = arena_format(arena, "each warp takes %sx the passes it needs through shared memory",
                                    words_ratio(arena, access->cost, access->ideal));
    draft_note(draft, arena_format(arena, "%s: %s", pattern_sentence(arena, &view, access), cause));
}

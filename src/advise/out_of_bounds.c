// An access outside its array: how far outside, and what in the launch put it there.
#include "advise/rules.h"
#include "advise/words.h"
#include "base/containers.h"

#include <inttypes.h>

// What lies from the argument's pointer to the allocation's end.
static uint64_t bytes_ahead(const ArrayRef *array) { return array->bytes - array->start; }

static const char *amount(Arena *arena, const ArrayView *view, uint64_t bytes) {
    uint64_t element = view->element_bytes;
    return bytes % element ? words_count(arena, bytes, "byte") : words_count(arena, bytes / element, "element");
}

// An access that is refused though it lies inside its array is a write to constant memory.
static bool is_inside(const FaultRecord *fault) {
    uint64_t from_start = (uint64_t)fault->offset + fault->array.start;
    return from_start < fault->array.bytes && fault->width <= fault->array.bytes - from_start;
}

static const char *explain(const Draft *draft, const FaultRecord *fault, const ArrayView *view) {
    Arena *arena = draft->arena;
    const ArrayRef *array = &fault->array;
    if (array->kind == ARRAY_NONE)
        return arena_format(arena, "%s address 0x%" PRIx64, words_op_on(fault->op), (uint64_t)fault->offset);
    const char *access =
        arena_format(arena, "%s %s", words_op_on(fault->op), array_element(arena, view, fault->offset));
    if (is_inside(fault)) return access;
    uint64_t from_start = (uint64_t)fault->offset + array->start;
    const char *where =
        (int64_t)from_start < 0
            ? arena_format(arena, "%s before the start", amount(arena, view, -from_start))
            : arena_format(
                  arena, "%s past the end",
                  amount(arena, view,
                         from_start +
                             (from_start < array->bytes ? fault->width : MIN(fault->width, view->element_bytes)) -
                             array->bytes));
    return arena_format(arena, "%s: %s", access, where);
}

typedef struct {
    uint64_t position, blocks, threads; // the faulting thread's place along one axis, and the launch's size there
} Axis;

static bool covers(uint64_t blocks, uint64_t threads, uint64_t length) {
    return blocks == (length + threads - 1) / threads;
}

// If the index is row * columns + column, and the grid would fit that matrix with its axes swapped, says so.
static bool blame_swapped_grid(const Draft *draft, const ArrayView *view, Axis row, Axis column, char column_axis) {
    const FaultRecord *fault = draft->finding->fault;
    uint64_t index = (uint64_t)array_index(view, fault->offset);
    uint64_t elements = bytes_ahead(&fault->array) / view->element_bytes;
    if (!row.position || index <= column.position || (index - column.position) % row.position) return false;
    uint64_t columns = (index - column.position) / row.position, rows = elements / columns;
    if (elements % columns || rows < 2 || columns < 2 || row.blocks == column.blocks) return false;
    bool swapped = covers(row.blocks, column.threads, columns) && covers(column.blocks, row.threads, rows);
    bool swapped_with_block = covers(row.blocks, row.threads, columns) && covers(column.blocks, column.threads, rows);
    if (!swapped && !swapped_with_block) return false;

    Arena *arena = draft->arena;
    uint64_t across = (columns + column.threads - 1) / column.threads, down = (rows + row.threads - 1) / row.threads;
    draft_note(
        draft,
        arena_format(
            arena,
            "the grid's axes are swapped: %s is indexed as %s of %s with %c along a row, but the grid covers %s of %s",
            view->name, words_count(arena, rows, "row"), words_number(arena, columns), column_axis,
            words_count(arena, row.blocks * row.threads, "row"), words_number(arena, column.blocks * column.threads)));
    draft->finding->help =
        arena_format(arena, "launch a grid of (%" PRIu64 ", %" PRIu64 "): its first number counts blocks along x",
                     column_axis == 'x' ? across : down, column_axis == 'x' ? down : across);
    return true;
}

static void blame_launch(const Draft *draft, const ArrayView *view) {
    const LaunchRecord *launch = draft->launch;
    const FaultRecord *fault = draft->finding->fault;
    const ThreadId *id = &fault->thread;
    Axis x = {(uint64_t)id->block.x * launch->block.x + id->thread.x, launch->grid.x, launch->block.x};
    Axis y = {(uint64_t)id->block.y * launch->block.y + id->thread.y, launch->grid.y, launch->block.y};
    bool is_2d = y.blocks * y.threads > 1;
    if (is_2d && (blame_swapped_grid(draft, view, y, x, 'x') || blame_swapped_grid(draft, view, x, y, 'y'))) return;
    if (fault->space != SPACE_GLOBAL || (uint64_t)array_index(view, fault->offset) != x.position) return;
    draft->finding->help =
        arena_format(draft->arena, "the grid has %s for %s: let those past the end skip the access, as in `if (i < n)`",
                     words_count(draft->arena, x.blocks * x.threads, "thread"),
                     amount(draft->arena, view, bytes_ahead(&fault->array)));
}

void out_of_bounds_describe(const Draft *draft, const FaultRecord *fault, const ArrayView *view) {
    Arena *arena = draft->arena;
    Finding *finding = draft->finding;
    const ArrayRef *array = &fault->array;
    fault_label(draft, explain);
    if (array->kind == ARRAY_NONE) {
        finding->message = arena_format(arena, "%s an address that is in no array", words_op_on(fault->op));
        finding->help = "check the index, and that the pointer is to device memory that was allocated and is not empty";
        return;
    }

    if (is_inside(fault)) {
        finding->message = arena_format(arena, "%s %s", words_op_on(fault->op), view->name);
        finding->help = "keep data that kernels write in global memory";
        return;
    }

    bool before = (int64_t)((uint64_t)fault->offset + array->start) < 0;
    finding->message = arena_format(arena, "%s %s of %s", words_op(fault->op),
                                    before ? "before the start" : "past the end", view->name);
    draft_note(draft, arena_format(arena, "%s holds %s%s", view->name, amount(arena, view, array->bytes),
                                   array->start ? arena_format(arena, ", of which %s before where it points",
                                                               amount(arena, view, array->start))
                                                : ""));
    if (before)
        finding->help = "the index is negative: guard the first threads, and check the index for overflow";
    else if (array->kind == ARRAY_DYNAMIC_SHARED && !array->bytes)
        finding->help = "give this array's size in bytes as the third number in <<<...>>>";
    else if (array->kind == ARRAY_SYMBOL || array->kind == ARRAY_STACK)
        finding->help = "guard the index, or declare the array larger";
    else if (array->kind == ARRAY_DYNAMIC_SHARED)
        finding->help = "the third number in <<<...>>> sizes this array, in bytes: multiply by sizeof the element";
    else
        finding->help = "guard the index, or make the array larger; sizes given to cudaMalloc are in bytes";
    if (!before) blame_launch(draft, view);
}

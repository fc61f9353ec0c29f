// The table of a launch's accesses, and the table of launches.
#include "advise/pattern.h"
#include "advise/words.h"
#include "base/containers.h"
#include "report/page.h"
#include "report/printable.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 5 };

typedef struct {
    const char *cells[MAX_COLUMNS]; // NULL is empty
    Style style;
    uint64_t order;
} Line;

static int cell_width(const Page *page, const char *cell) {
    const char *shown = printable(page->arena, cell);
    return printable_width(shown, strlen(shown));
}

// `alignment` has an 'l' or an 'r' for each column. Frees the lines.
static void put_table(const Page *page, Line *lines, int indent, const char *alignment) {
    int widths[MAX_COLUMNS] = {0};
    for (ptrdiff_t i = 0; i < arrlen(lines); i++)
        for (int c = 0; c < MAX_COLUMNS; c++)
            if (lines[i].cells[c]) widths[c] = MAX(widths[c], cell_width(page, lines[i].cells[c]));
    for (ptrdiff_t i = 0; i < arrlen(lines); i++) {
        int gap = indent;
        for (int c = 0; alignment[c]; c++) {
            const char *cell = lines[i].cells[c];
            int spare = widths[c] - (cell ? cell_width(page, cell) : 0), before = alignment[c] == 'r' ? spare : 0;
            if (cell) page_put(page, lines[i].style, "%*s%s", gap + before, "", cell);
            gap = (cell ? spare - before : gap + spare) + (widths[c] ? 2 : 0);
        }
        page_end_line(page);
    }
    arrfree(lines);
}

static const char *cost_cell(Arena *arena, Traffic traffic, Space space, const char *suffix) {
    if (!traffic.requests) return NULL;
    const char *cost = words_ratio(arena, traffic.cost, traffic.requests);
    const char *ideal = words_ratio(arena, traffic.ideal, traffic.requests);
    const char *plural = strcmp(cost, "1") == 0 ? "" : space == SPACE_CONSTANT ? "es" : "s";
    return arena_format(arena, "%s %s%s%s%s", cost, words_cost(space), plural, suffix,
                        strcmp(cost, ideal) == 0 ? "" : arena_format(arena, " (%s would do)", ideal));
}

void page_accesses(const Page *page, const LaunchRecord *launch) {
    Arena *arena = page->arena;
    Line *lines = NULL;
    arrput(lines, ((Line){{"line", "access", "requests", "each", "first lanes"}, STYLE_MARGIN, 0}));
    for (uint32_t i = 0; i < MIN(launch->access_count, REPORT_MAX_ROWS); i++) {
        const AccessRecord *access = &launch->accesses[i];
        ArrayView view = array_view(arena, page->report->names, launch, &access->array, access->width);
        bool home = access->place.file && launch->place.file && strcmp(access->place.file, launch->place.file) == 0;
        Line line = {.cells = {
                         home || !access->place.file
                             ? arena_format(arena, "%u", access->place.line)
                             : arena_format(arena, "%s:%u", basename(access->place.file), access->place.line),
                         arena_format(arena, "%s %s", words_space(access->space), words_op(access->op)),
                         words_number(arena, access->requests),
                         cost_cell(arena, (Traffic){access->requests, access->cost, access->ideal}, access->space, ""),
                         pattern_elements(arena, &view, access),
                     }};
        arrput(lines, line);
    }
    page_put(page, STYLE_BOLD, "accesses of %s%s", words_launch(arena, launch), launch->sampled ? " (sampled)" : "");
    page_end_line(page);
    put_table(page, lines, 2, "rlrll");
    if (launch->access_count > REPORT_MAX_ROWS) {
        page_put(page, STYLE_PLAIN, "  and %u more, which --json lists", launch->access_count - REPORT_MAX_ROWS);
        page_end_line(page);
    }
    page_end_line(page);
}

static const char *verdict_cell(Arena *arena, const Row *row) {
    const char *verdict = "";
    for (unsigned bit = 0; findings_rule_name(bit); bit++)
        if (row->rules >> bit & 1)
            verdict = arena_format(arena, "%s%s%s", verdict, *verdict ? ", " : "", findings_rule_name(bit));
    return arena_format(arena, "%s%s%s", *verdict ? verdict : "ok", row->sampled ? " (sampled)" : "",
                        row->stopped ? " (stopped early)" : "");
}

static Line launch_line(Arena *arena, const KernelRows *kernel, const Row *row, const char *shape) {
    return (Line){
        .cells = {arena_format(arena, "%s%s", words_kernel(arena, kernel->key), shape),
                  row->launches > 1 ? arena_format(arena, "x%s", words_number(arena, row->launches)) : NULL,
                  cost_cell(arena, row->global, SPACE_GLOBAL, " a request"),
                  cost_cell(arena, row->shared, SPACE_SHARED, ""), verdict_cell(arena, row)},
        .order = row->first,
    };
}

static int compare_order(const void *left, const void *right) {
    uint64_t a = ((const Line *)left)->order, b = ((const Line *)right)->order;
    return (a > b) - (a < b);
}

void page_launches(const Page *page) {
    Arena *arena = page->arena;
    const KernelRows *kernels = page->report->kernels;
    ptrdiff_t shapes = 0, selected = 0;
    for (ptrdiff_t i = 0; i < shlen(kernels); i++) {
        shapes += arrlen(kernels[i].shapes) + kernels[i].has_more_shapes;
        selected += kernels[i].selected;
    }

    // If even one row for each kernel is too many, only kernels with findings get one.
    Line *lines = NULL;
    ptrdiff_t left_out = 0;
    for (ptrdiff_t i = 0; i < shlen(kernels); i++) {
        const KernelRows *kernel = &kernels[i];
        if (!kernel->selected) continue;
        if (selected > REPORT_MAX_ROWS && (!kernel->all.rules || arrlen(lines) == REPORT_MAX_ROWS))
            left_out++;
        else if (shapes > REPORT_MAX_ROWS && arrlen(kernel->shapes) > 1)
            arrput(lines, launch_line(arena, kernel, &kernel->all, "<<<several shapes>>>"));
        else
            for (const Row *row = kernel->shapes; row < kernel->shapes + arrlen(kernel->shapes); row++)
                arrput(lines, launch_line(arena, kernel, row, words_shape(arena, &row->shape)));
    }
    if (lines) qsort(lines, arrlenu(lines), sizeof *lines, compare_order);
    put_table(page, lines, 0, "lrlll");
    if (!left_out) return;
    page_put(page, STYLE_PLAIN, "%s not shown; --json lists every launch",
             words_count(arena, (uint64_t)left_out, "kernel"));
    page_end_line(page);
}

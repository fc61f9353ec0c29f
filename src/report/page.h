// A text report being written: what its findings and its tables share.
#pragma once
#include "report/report.h"

typedef enum { STYLE_PLAIN, STYLE_ERROR, STYLE_WARNING, STYLE_NOTE, STYLE_BOLD, STYLE_MARGIN } Style;

typedef struct {
    Report *report;
    FILE *out;
    Arena *arena;
    bool colour;
} Page;

Page page_open(Report *report, FILE *out);
// Every piece of text goes through here, and so through `printable`.
void page_put(const Page *page, Style style, const char *format, ...) __attribute__((format(printf, 3, 4)));
void page_end_line(const Page *page);
const char *page_place(const Page *page, SourcePlace place); // "k.cu:16"

void page_finding(const Page *page, const Finding *finding);
void page_accesses(const Page *page, const LaunchRecord *launch);
void page_launches(const Page *page);

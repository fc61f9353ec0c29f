// The report for a terminal: findings, worst first, then the tables, then one line that sums up.
#include "advise/words.h"
#include "base/containers.h"
#include "report/page.h"
#include "report/printable.h"

#include <string.h>

enum { MAX_FINDINGS = 20, MAX_ACCESS_TABLES = 5 };

static void put_findings(const Page *page) {
    const Report *report = page->report;
    for (size_t i = 0; i < MIN(report->finding_count, MAX_FINDINGS); i++) page_finding(page, &report->findings[i]);
    if (report->finding_count <= MAX_FINDINGS) return;
    page_put(page, STYLE_BOLD, "%s not shown: --kernel narrows the report, and --json holds them all",
             words_count(page->arena, report->finding_count - MAX_FINDINGS, "more finding"));
    page_end_line(page);
    page_end_line(page);
}

// The launches that the worst warnings describe, one for each kernel.
static void put_warned_accesses(const Page *page) {
    const Report *report = page->report;
    const char *shown[MAX_ACCESS_TABLES];
    size_t count = 0;
    for (size_t i = 0; i < report->finding_count && count < MAX_ACCESS_TABLES; i++) {
        const Finding *finding = &report->findings[i];
        if (finding->weight <= 0 || !finding->launch->access_count) continue;
        size_t at = 0;
        while (at < count && strcmp(shown[at], finding->launch->kernel) != 0) at++;
        if (at < count) continue;
        shown[count++] = finding->launch->kernel;
        page_accesses(page, finding->launch);
    }
}

static void put_all_accesses(const Page *page) {
    const KernelRows *kernels = page->report->kernels;
    for (ptrdiff_t i = 0; i < shlen(kernels); i++)
        if (kernels[i].worst && kernels[i].worst->record.access_count) page_accesses(page, &kernels[i].worst->record);
}

static void put_summary(const Page *page) {
    Report *report = page->report;
    size_t errors = report_count(report, SEVERITY_ERROR), warnings = report_count(report, SEVERITY_WARNING);
    if (!report->launches && !report->finding_count) {
        page_put(page, STYLE_BOLD, "warpwise: no kernel was launched");
    } else {
        page_put(page, STYLE_BOLD, "warpwise: %s, %s in %s on a simulated %s",
                 errors ? words_count(page->arena, errors, "error") : "no errors",
                 warnings ? words_count(page->arena, warnings, "warning") : "no warnings",
                 words_count(page->arena, report->launches, "launch"), report->gpu->name);
        if (warnings > 1) page_put(page, STYLE_PLAIN, "; warnings are ranked by wasted traffic, not by time");
    }
    page_end_line(page);
    if (report->hidden_faulty_launches) {
        page_put(page, STYLE_BOLD, "warpwise: --kernel hides faults in %s",
                 words_count(page->arena, report->hidden_faulty_launches, "other launch"));
        page_end_line(page);
    }
    if (!report->sampled) return;
    page_put(page, STYLE_PLAIN, "warpwise: sampled: counts are estimates, and faults in skipped blocks are not seen");
    page_end_line(page);
}

void report_write_text(Report *report, FILE *out, bool all_accesses) {
    Page page = page_open(report, out);
    put_findings(&page);
    if (all_accesses)
        put_all_accesses(&page);
    else
        put_warned_accesses(&page);
    page_launches(&page);
    if (report->launches || report->finding_count || !arrlen(report->problems)) put_summary(&page);
    const char *ending = report_ending(report);
    if (!ending) return;
    page_put(&page, STYLE_BOLD, "warpwise: %s", ending);
    page_end_line(&page);
}

void report_write_problems(Report *report, FILE *out) {
    Page page = page_open(report, out);
    for (ptrdiff_t i = 0; i < arrlen(report->problems); i++) {
        page_put(&page, STYLE_ERROR, "warpwise: error: ");
        fputs(printable_lines(page.arena, report->problems[i]), out);
        page_end_line(&page);
    }
}

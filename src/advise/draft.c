#include "advise/rules.h"

#include <string.h>

bool same_line(SourcePlace a, SourcePlace b) {
    return a.line == b.line && (a.file && b.file ? strcmp(a.file, b.file) == 0 : a.file == b.file);
}

void draft_label(const Draft *draft, Label label) {
    Finding *finding = draft->finding;
    for (uint32_t i = 0; i < finding->label_count; i++)
        if (same_line(finding->labels[i].place, label.place) && strcmp(finding->labels[i].text, label.text) == 0)
            return;
    if (finding->label_count < FINDING_MAX_LABELS) finding->labels[finding->label_count++] = label;
}

void draft_note(const Draft *draft, const char *note) {
    Finding *finding = draft->finding;
    if (note && finding->note_count < FINDING_MAX_NOTES) finding->notes[finding->note_count++] = note;
}

ArrayView draft_view(const Draft *draft, const ArrayRef *array, uint64_t width) {
    return array_view(draft->arena, draft->names, draft->launch, array, width);
}

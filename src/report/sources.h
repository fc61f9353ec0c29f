// The user's files, as a report shows them. A zeroed Sources is ready.
#pragma once
#include "advise/findings.h"

typedef struct {
    struct SourceFile {
        char *key;
        const char *shown;
        char **lines; // stb array, filled when first wanted
        bool read;
    } * files;
    Arena arena;
} Sources;

void sources_release(Sources *sources);
// Relative to the working folder if it lies there.
const char *sources_path(Sources *sources, const char *file);
// Without its line ending. NULL if it cannot be read.
const char *sources_line(Sources *sources, SourcePlace place);

// The bytes of `line` that the label's carets go under.
void sources_span(const char *line, const Label *label, size_t *start, size_t *length);

// A status line on the terminal's bottom row, where the program's own output cannot run into it.
#pragma once

typedef struct {
    unsigned rows; // of the terminal when the row was reserved; 0 if it is not
} Progress;

// Does nothing unless standard error is a terminal.
void progress_show(Progress *progress, const char *journal_folder, double seconds);
void progress_clear(Progress *progress);

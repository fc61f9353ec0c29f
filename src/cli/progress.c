#include "cli/progress.h"

#include "advise/words.h"
#include "record/journal.h"
#include "report/printable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MAKE_ROOM_BELOW "\033D\033[A"
#define SCROLL_ROWS_TO "\033[1;%ur"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[2K"

static const char *describe(Arena *arena, JournalProgress *state, double seconds) {
    const char *line =
        arena_format(arena, "warpwise: %.0f s, %s done", seconds, words_count(arena, state->launches, "launch"));
    state->kernel[sizeof state->kernel - 1] = 0;
    if (!state->kernel[0]) return line;
    return arena_format(arena, "%s; %s: %s of %s (Ctrl-C reports so far)", line, words_kernel(arena, state->kernel),
                        words_number(arena, state->blocks_done), words_count(arena, state->blocks_total, "block"));
}

void progress_show(Progress *progress, const char *journal_folder, double seconds) {
    const char *terminal = getenv("TERM");
    struct winsize size;
    if (!terminal || strcmp(terminal, "dumb") == 0 || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
    if (size.ws_row < 3 || size.ws_col < 2 || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
    JournalProgress state = {0};
    journal_read_progress(journal_folder, &state);
    if (!state.launches && !state.kernel[0]) return;

    if (progress->rows != size.ws_row) {
        progress_clear(progress);
        progress->rows = size.ws_row;
        dprintf(STDERR_FILENO, MAKE_ROOM_BELOW SAVE_CURSOR SCROLL_ROWS_TO RESTORE_CURSOR, progress->rows - 1);
    }
    Arena scratch = {0};
    dprintf(STDERR_FILENO, SAVE_CURSOR CLEAR_ROW "%.*s" RESTORE_CURSOR, progress->rows, size.ws_col - 1,
            printable(&scratch, describe(&scratch, &state, seconds)));
    arena_release(&scratch);
}

void progress_clear(Progress *progress) {
    if (progress->rows) dprintf(STDERR_FILENO, SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_ROW RESTORE_CURSOR, progress->rows);
    progress->rows = 0;
}

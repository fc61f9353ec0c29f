#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALLED = 128 };

// Returns an errno value, or 0.
static int spawn_and_wait(int *status, const char *const *arguments, int output, int errors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    int problem = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (problem) return problem;

    // If the program that we are linked into ignores SIGCHLD, the wait still lasts to the end, but gives no status.
    int how = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &how, 0)) < 0 && errno != ECHILD) return errno;
    *status = WIFSIGNALED(how) ? SIGNALLED + WTERMSIG(how) : WEXITSTATUS(how);
    return 0;
}

static char *read_and_close(Arena *arena, int file, size_t *length) {
    off_t size = lseek(file, 0, SEEK_END);
    char *text = arena_allocate(arena, (size > 0 ? size : 0) + 1);
    ssize_t got = size > 0 ? pread(file, text, size, 0) : 0;
    *length = got > 0 ? got : 0;
    close(file);
    return text;
}

bool process_run(ProcessResult *result, Arena *arena, const char *const *arguments, Error *error) {
    // Unlike pipes, files in memory never fill up, so nothing need be read until the end.
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    int problem = output < 0 || errors < 0 ? errno : spawn_and_wait(&result->status, arguments, output, errors);
    result->errors = read_and_close(arena, errors, &(size_t){0});
    result->output = read_and_close(arena, output, &result->output_length);
    return !problem || fail(error, "cannot run %s: %s", arguments[0], strerror(problem));
}

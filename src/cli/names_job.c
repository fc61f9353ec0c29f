#include "cli/names_job.h"

#include "base/containers.h"
#include "base/process.h"
#include "cli/child.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000, MAX_COMPILERS = 8 };

static const char *cubin_path(Arena *arena, const NamesJob *job, size_t index) {
    return arena_format(arena, "%s/names-%zu.cubin", job->folder, index);
}

static void compile(Arena *arena, const char *nvcc, uint32_t architecture, const Recipe *recipe, const char *cubin) {
    if (recipe->folder && chdir(recipe->folder) != 0) return;
    // Renamed when whole, in case the wait for it ends first.
    const char *partial = arena_format(arena, "%s.part", cubin);
    const char *ours[] = {nvcc, "-G", "-cubin", "-w", arena_format(arena, "-arch=sm_%u", architecture), "-o", partial};
    const char **words = NULL;
    for (size_t i = 0; i < COUNT_OF(ours); i++) arrput(words, ours[i]);
    for (const char *const *word = recipe->words; *word; word++) arrput(words, *word);
    arrput(words, NULL);
    ProcessResult result;
    if (process_run(&result, arena, words, &(Error){0}) && result.status == 0) rename(partial, cubin);
    arrfree(words);
}

void names_job_start(NamesJob *job, const char *nvcc, uint32_t architecture, const char *scratch, const Recipe *recipes,
                     size_t count) {
    *job = (NamesJob){.folder = scratch, .count = count};
    pid_t worker = count ? fork() : -1;
    if (worker < 0) return;
    // A group of its own, so that it can be ended with all that it started, and Ctrl-C leaves it to finish.
    setpgid(worker, 0);
    job->worker = worker;
    if (worker) return;
    setenv("TMPDIR", scratch, 1);

    // One core is left for the check's own compilation.
    size_t lanes = MIN(count, (size_t)MAX(1, MIN(sysconf(_SC_NPROCESSORS_ONLN) - 1, MAX_COMPILERS))), lane = 0;
    for (size_t other = 1; other < lanes && !lane; other++)
        if (fork() == 0) lane = other;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Arena arena = {0};
    for (size_t i = lane; i < count; i += lanes)
        compile(&arena, nvcc, architecture, &recipes[i], cubin_path(&arena, job, i));
    while (wait(NULL) > 0) continue;
    _exit(0);
}

void names_job_finish(NamesJob *job, Names *names, double seconds) {
    if (!job->worker) return;
    double deadline = seconds_now() + seconds;
    while (waitpid(job->worker, NULL, WNOHANG) == 0) {
        if (seconds_now() >= deadline) kill(-job->worker, SIGKILL);
        usleep(POLL_MICROSECONDS);
    }
    job->worker = 0;
    Arena scratch = {0};
    for (size_t i = 0; i < job->count && seconds > 0; i++) names_add_cubin(names, cubin_path(&scratch, job, i));
    arena_release(&scratch);
}

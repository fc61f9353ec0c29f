#include "cli/session.h"

#include "base/containers.h"
#include "cli/child.h"
#include "cli/nvcc_flags.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// The -G compilation is nearly always done first. This bounds the wait for one that is not.
enum { NAMES_LEAST_SECONDS = 10 };

bool session_fail(Session *session, const char *message) {
    report_add_problem(&session->report, message);
    return false;
}

void session_start_names(Session *session, const Recipe *recipes, size_t count) {
    names_job_start(&session->names_job, session->toolkit.nvcc, gpu_architecture(session->settings.gpu),
                    session->scratch.path, recipes, count);
}

void session_wait_for_names(Session *session) {
    names_job_finish(&session->names_job, session->names, NAMES_LEAST_SECONDS + session->compile_seconds);
}

bool session_run_child(Session *session, const char *what, int (*work)(void *context), void *context, Error *error) {
    if (child_interrupted()) return false;
    simulator_settings_export(&session->settings);
    prepend_to_variable("LD_LIBRARY_PATH", session->toolkit.folder);
    int problem;
    const char *progress_folder = session->options->quiet ? NULL : session->scratch.path;
    return child_run(&session->report.ending, work, context, progress_folder, &problem) ||
           fail(error, "cannot run %s: %s", what, strerror(problem));
}

// Opened first, so that a wrong path is known before a long run.
static bool open_json(FILE **json, const char *path, Error *error) {
    static const char *const inputs[] = {".cu", ".cuh", ".ptx", ".c", ".cc", ".cpp", ".h", ".hpp", ".py", ".npy"};
    if (!path) return true;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (has_suffix(path, inputs[i]))
            return fail(
                error,
                "--json would overwrite %s, which looks like an input; name the report, as in --json report.json",
                path);
    *json = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    return *json || fail(error, "cannot write %s: %s", path, strerror(errno));
}

static bool prepare(Session *session, Error *error) {
    if (!toolkit_find(&session->toolkit, &session->arena, error)) return false;
    if (!scratch_create(&session->scratch, &session->arena, error)) return false;
    const Options *options = session->options;
    session->report.folder = session->scratch.path;
    session->settings = (SimulatorSettings){
        .folder = session->scratch.path,
        .ptxas = session->toolkit.ptxas,
        .nvdisasm = session->toolkit.nvdisasm,
        .gpu = session->report.gpu,
        .threads = options->threads,
        .sample_blocks = options->sample_blocks,
        .instruction_budget = options->instruction_budget,
    };
    return true;
}

static void write_report(Session *session, FILE *json) {
    const Options *options = session->options;
    Report *report = &session->report;
    bool found = report_gather(report);
    bool shows_names = json ? found || report->launches : !options->quiet && (found || options->accesses);
    if (shows_names && session->before_names) session->before_names(session);
    if (shows_names) session_wait_for_names(session);
    names_job_finish(&session->names_job, session->names, 0);
    report_finish(report, session->names);

    if (json) {
        report_write_json(report, json);
        bool failed = ferror(json);
        if ((json == stdout ? fflush(json) : fclose(json)) != 0 || failed)
            session_fail(session, arena_format(&session->arena, "cannot write %s: %s", options->json, strerror(errno)));
    }
    if (!options->quiet) report_write_text(report, stderr, options->accesses);
    report_write_problems(report, stderr);
}

Status session_run(const Options *options, bool (*work)(Session *session, Error *error)) {
    Session session = {.options = options, .names = names_create()};
    session.report.gpu = options->gpu ? options->gpu : toolkit_default_gpu(&session.arena);
    session.report.patterns = options->kernels;
    child_catch_signals();

    Error error = {""};
    FILE *json = NULL;
    bool ran = open_json(&json, options->json, &error) && prepare(&session, &error) && work(&session, &error);
    if (!ran && *error.message) session_fail(&session, error.message);
    session.report.ending.interrupted = child_interrupted();
    write_report(&session, json);

    Status status = report_status(&session.report);
    scratch_remove(&session.scratch);
    report_release(&session.report);
    names_destroy(session.names);
    arena_release(&session.arena);
    return status;
}

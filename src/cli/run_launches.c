#include "cli/run_launches.h"

#include "advise/words.h"
#include "base/containers.h"
#include "cli/launch/fill.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Engine *engine;
    uint64_t address;
} Destination;

static void copy_piece(void *context, uint64_t offset, const void *bytes, size_t count) {
    const Destination *to = context;
    engine_copy(to->engine, to->address + offset, (uintptr_t)bytes, count, &(FaultRecord){0});
}

static bool make_buffer(Session *session, Engine *engine, const BoundLaunch *launch, uint32_t index, Error *error) {
    const Buffer *buffer = &launch->buffers[index];
    uint64_t bytes = buffer->length * buffer->element_bytes;
    Destination to = {engine, bytes ? engine_allocate(engine, bytes, MEMORY_DEVICE) : 0};
    if (bytes && !to.address)
        return launch_fail(error, launch->text->text, buffer->argument->span,
                           "there is no room for %s, on the %s or on this machine",
                           words_count(&session->arena, bytes, "more byte"), session->settings.gpu->name);
    memcpy(buffer->pointer, &to.address, sizeof to.address);
    if (!fill_buffer(launch, index, copy_piece, &to, error)) return false;
    if (bytes && buffer->argument->fill.kind == FILL_DEFAULT) engine_mark_made_up(engine, to.address);
    return true;
}

// Returns false with no message if the simulator has journalled why it stopped.
static bool run_one(Session *session, Simulator *simulator, Program *program, const BoundLaunch *launch, Error *error) {
    Engine *engine = simulator_engine(simulator);
    Kernel *kernel = engine_kernel(program, launch->function, error);
    if (!kernel) return false;
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (!make_buffer(session, engine, launch, i, error)) return false;

    // There is no host code to opt in to more shared memory, so all that the card allows is granted.
    uint32_t per_block = session->settings.gpu->shared_per_block;
    const LaunchText *text = launch->text;
    SimulatorLaunch request = {
        .config = {.grid = text->grid,
                   .block = text->block,
                   .dynamic_shared_bytes = text->shared_bytes,
                   .arguments = launch->arguments},
        .dynamic_shared_limit = per_block - MIN(per_block, engine_kernel_info(kernel)->static_shared_bytes),
    };
    SimulatorStatus status = simulator_launch(simulator, kernel, &request);
    for (uint32_t i = 0; i < launch->buffer_count; i++) {
        uint64_t address;
        memcpy(&address, launch->buffers[i].pointer, sizeof address);
        engine_free(engine, address);
    }
    return status != SIMULATOR_STOPPED;
}

typedef struct {
    Session *session;
    const LaunchPlan *plan;
} Job;

static int run_all(void *context) {
    const Job *job = context;
    const LaunchPlan *plan = job->plan;
    Error error = {""};
    Simulator *simulator = simulator_create(&job->session->settings, &error);
    if (!simulator) return errno ? errno : EIO;
    Program *program = engine_load(simulator_engine(simulator), (const PtxModule *const *)plan->modules,
                                   (uint32_t)arrlen(plan->modules), &error);
    bool going = program != NULL;
    for (ptrdiff_t i = 0; going && i < arrlen(plan->launches); i++) {
        *error.message = 0;
        going = run_one(job->session, simulator, program, &plan->launches[i], &error);
    }
    if (!going && *error.message) journal_add_refusal(simulator_journal(simulator), error.message);
    simulator_destroy(simulator);
    fflush(stdout);
    _exit(0);
}

bool run_launches(Session *session, const LaunchPlan *plan, Error *error) {
    if (!session_run_child(session, "the launches", run_all, &(Job){session, plan}, error)) return false;
    Ending ending = session->report.ending;
    if (ending.interrupted || (!ending.status && !ending.signal)) return true;
    return fail(error, "the simulation ended early: %s", ending.signal ? strsignal(ending.signal) : "see above");
}

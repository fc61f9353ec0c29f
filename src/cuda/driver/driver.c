// A stand-in libcuda.so.1 that serves nothing. Whatever reaches it has gone around the stand-in runtime, and the first
// call says what that was and what to do.
#include "cuda/simulator.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const vendor_libraries[] = {"libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
                                               "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libnvjpeg"};

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

// A CUDA runtime finds the driver's functions through these, where a program calls cuInit.
static bool is_runtimes_call(const char *function) {
    return starts_with(function, "cuGetProcAddress") || starts_with(function, "cuDriverGetVersion") ||
           starts_with(function, "cuGetExportTable");
}

static void explain(Error *message, const char *function, const char *path) {
    const char *file = basename(path);
    for (size_t i = 0; i < sizeof vendor_libraries / sizeof *vendor_libraries; i++)
        if (starts_with(file, vendor_libraries[i])) {
            fail(message,
                 "the program calls into %s, whose kernels are machine code that needs a GPU; leave those calls out, "
                 "or check your own kernels alone with `warpwise check FILE --launch ...`",
                 file);
            return;
        }
    if (starts_with(file, "libcudart"))
        fail(message,
             "%s loads NVIDIA's runtime, %s, in place of warpwise's; build it again under `warpwise exec`, "
             "or link it with no -rpath to the toolkit",
             program_invocation_short_name, path);
    else if (is_runtimes_call(function))
        fail(message,
             "%s has the CUDA runtime linked in statically, which needs a GPU; build it again under `warpwise exec`, "
             "or with `nvcc -cudart shared -lineinfo` (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
             file);
    else
        fail(message,
             "%s calls %s of the CUDA driver API, which warpwise does not support; use the runtime API, or check the "
             "kernels alone with `warpwise check FILE --launch ...`",
             file, function);
}

static _Noreturn void refuse(const char *function, const void *caller) {
    Dl_info library;
    Error message, problem;
    explain(&message, function, dladdr(caller, &library) ? library.dli_fname : program_invocation_name);
    SimulatorSettings settings;
    Journal *journal =
        simulator_settings_import(&settings, &problem) ? journal_create(settings.folder, &problem) : NULL;
    if (journal)
        journal_add_refusal(journal, message.message);
    else
        fprintf(stderr, "warpwise: %s\n", message.message);
    fflush(NULL);
    _Exit(2);
}

#define REFUSED(name)                                                                                                  \
    __attribute__((visibility("default"))) void name(void) { refuse(#name, __builtin_return_address(0)); }
#include "driver_functions.inc"

#include "cli/commands.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "warpwise runs CUDA kernels on the CPU, with no GPU, and says per line what is wrong or wasted.\n"
    "\n"
    "usage:\n"
    "  warpwise check SOURCE... [OPTION...] [NVCC FLAG...] [-- PROGRAM ARGUMENT...]\n"
    "  warpwise check KERNELS.cu|KERNELS.ptx --launch LAUNCH... [OPTION...]\n"
    "  warpwise exec [OPTION...] -- COMMAND...   build or run a project with its own make, CMake or ctest\n"
    "  warpwise bench                            time slow, coalesced and library kernels on a real GPU\n"
    "\n"
    "options:\n"
    "  --gpu NAME             the card to simulate (default: this machine's, or else h100)\n"
    "  --launch LAUNCH        run a kernel with no host program; may be repeated\n"
    "  --kernel PATTERN       report only on kernels of this name, such as 'gemm*'; may be repeated\n"
    "  --json FILE            also write the report as JSON; - is standard output\n"
    "  --accesses             show every kernel's accesses by line, even if it has no findings\n"
    "  --quiet                print only the program's own output\n"
    "  --sample[=BLOCKS]      run a spread of each large grid's blocks (default 64), and estimate the rest\n"
    "  --threads N            CPU threads to use (default: one for each core)\n"
    "  --max-instructions N   stop after N warp instructions with no block finishing (default 4e9)\n"
    "  --help, --version\n"
    "\n"
    "examples:\n"
    "  warpwise check prog.cu -I include -DN=1024 -- input.dat\n"
    "  warpwise check kernels.cu --launch 'add<<<4096, 256>>>(1<<20, float[1<<20], float[1<<20] = 0)'\n"
    "  warpwise check kernels.cu --launch 'gather<16><<<(8, 8), (32, 4), 512>>>(int[64][64] = \"index.npy\")'\n"
    "  warpwise exec -- make test\n"
    "\n"
    "exit status: 0 no fault; 1 a fault, or the program failed; 2 could not check\n";

static Status complain(const Error *error) {
    Report report = {0};
    report_add_problem(&report, error->message);
    report_write_problems(&report, stderr);
    report_release(&report);
    return STATUS_UNCHECKED;
}

static Status print(const char *text) {
    return fputs(text, stdout) < 0 || fflush(stdout) ? STATUS_UNCHECKED : STATUS_CLEAN;
}

static Status run_session(char **arguments, bool is_exec) {
    Options options;
    Error error;
    Status status = !options_parse(&options, arguments, is_exec, &error) ? complain(&error)
                    : options.help                                       ? print(USAGE)
                                   : session_run(&options, is_exec ? exec_command : check_command);
    options_release(&options);
    return status;
}

// Returns only if it fails.
static void bench_command(char **arguments, Error *error) {
    Arena arena = {0};
    Toolkit toolkit;
    if (arguments[0]) {
        fail(error, "`warpwise bench` takes no arguments");
    } else if (toolkit_find_ourselves(&toolkit, &arena, error)) {
        const char *program = arena_format(&arena, "%s/warpwise-bench", toolkit.folder);
        execl(program, program, NULL);
        fail(error, "cannot run %s: %s; `make` builds it", program, strerror(errno));
    }
    arena_release(&arena);
}

int main(int count, char **arguments) {
    // Whatever the user's locale, our text is UTF-8 and our numbers have a decimal point.
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (count < 2) {
        fputs(USAGE, stderr);
        return STATUS_UNCHECKED;
    }
    const char *command = arguments[1];
    if (!strcmp(command, "--help") || !strcmp(command, "-h") || !strcmp(command, "help")) return print(USAGE);
    if (!strcmp(command, "--version")) return print("warpwise " WARPWISE_VERSION "\n");
    if (!strcmp(command, "check") || !strcmp(command, "exec")) return run_session(arguments + 2, *command == 'e');

    Error error;
    if (!strcmp(command, "bench"))
        bench_command(arguments + 2, &error);
    else if (!strcmp(command, "shim") && count > 2)
        shim_command(arguments + 2, &error);
    else if (access(command, R_OK) == 0)
        fail(&error, "a command must come first, as in `warpwise check %s`", command);
    else
        fail(&error, "unknown command '%s'; see warpwise --help", command);
    return complain(&error);
}

// getopt_long cannot leave unknown options, such as nvcc's -arch or -Xptxas, in place for another program.
#include "cli/options.h"

#include "base/containers.h"
#include "cli/nvcc_flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SAMPLE_BLOCKS = 64, MAX_THREADS = 1024 };

typedef enum {
    GPU,
    JSON,
    KERNEL,
    LAUNCH,
    THREADS,
    MAX_INSTRUCTIONS,
    SAMPLE,
    QUIET,
    ACCESSES,
    HELP,
    OPTION_COUNT
} Option;

static const struct {
    const char *name;
    bool needs_value;
} OPTIONS[OPTION_COUNT] = {
    [GPU] = {"--gpu", true},        [JSON] = {"--json", true},       [KERNEL] = {"--kernel", true},
    [LAUNCH] = {"--launch", true},  [THREADS] = {"--threads", true}, [MAX_INSTRUCTIONS] = {"--max-instructions", true},
    [SAMPLE] = {"--sample", false}, [QUIET] = {"--quiet", false},    [ACCESSES] = {"--accesses", false},
    [HELP] = {"--help", false},
};

static Option option_named(const char *argument) {
    if (strcmp(argument, "-h") == 0) return HELP;
    size_t length = strcspn(argument, "=");
    Option option = 0;
    while (option < OPTION_COUNT &&
           (strncmp(argument, OPTIONS[option].name, length) != 0 || OPTIONS[option].name[length]))
        option++;
    return option;
}

// Whether at most `edits` changed, added or dropped letters turn one into the other.
static bool is_near(const char *a, const char *b, int edits) {
    while (*a && *a == *b) a++, b++;
    if ((!*a || *a == '=') && !*b) return true;
    return edits > 0 && ((*a && is_near(a + 1, b, edits - 1)) || (*b && is_near(a, b + 1, edits - 1)) ||
                         (*a && *b && is_near(a + 1, b + 1, edits - 1)));
}

// A slip in one of our options would otherwise go to nvcc, and its value be taken for a file.
static bool check_spelling(const char *argument, Error *error) {
    for (Option option = 0; option < OPTION_COUNT && strncmp(argument, "--", 2) == 0; option++) {
        const char *name = OPTIONS[option].name;
        if (is_near(argument, name, strlen(name) > strlen("--help") ? 2 : 1))
            return fail(error, "unknown option '%s'; did you mean %s?", argument, name);
    }
    return true;
}

static bool parse_count(uint64_t *count, Option option, const char *value, uint64_t most, Error *error) {
    char *end;
    long double number = strtold(value, &end);
    if (!isdigit((unsigned char)*value) || *end || number < 1 || number > most || number != (uint64_t)number)
        return fail(error, "%s takes a whole number from 1 to %" PRIu64 ", not '%s'", OPTIONS[option].name, most,
                    value);
    *count = (uint64_t)number;
    return true;
}

static bool parse_gpu(Options *options, const char *name, Error *error) {
    Arena scratch = {0};
    char *lower = arena_string(&scratch, name, strlen(name));
    for (char *c = lower; *c; c++) *c = (char)tolower((unsigned char)*c);
    options->gpu = gpu_named(lower);
    if (!options->gpu) {
        size_t count;
        const Gpu *table = gpu_table(&count);
        const char *list = table[0].name;
        for (size_t i = 1; i < count; i++) list = arena_format(&scratch, "%s, %s", list, table[i].name);
        fail(error, "unknown --gpu '%s'; the cards are %s", name, list);
    }
    arena_release(&scratch);
    return options->gpu != NULL;
}

static bool apply(Options *options, Option option, const char *value, Error *error) {
    uint64_t count = DEFAULT_SAMPLE_BLOCKS;
    switch (option) {
    case GPU: return parse_gpu(options, value, error);
    case MAX_INSTRUCTIONS: return parse_count(&options->instruction_budget, option, value, INT64_MAX, error);
    case JSON: options->json = value; return true;
    case KERNEL: arrput(options->kernels, value); return true;
    case LAUNCH: arrput(options->launches, value); return true;
    case THREADS:
        if (!parse_count(&count, option, value, MAX_THREADS, error)) return false;
        options->threads = (uint32_t)count;
        return true;
    case SAMPLE:
        if (value && !parse_count(&count, option, value, UINT32_MAX, error)) return false;
        options->sample_blocks = (uint32_t)count;
        return true;
    default:
        *(option == QUIET ? &options->quiet : option == ACCESSES ? &options->accesses : &options->help) = true;
        return !value || fail(error, "%s takes no value", OPTIONS[option].name);
    }
}

static bool is_number(const char *text) { return text && *text && !text[strspn(text, "0123456789")]; }

bool options_parse(Options *options, char **arguments, bool bare_command, Error *error) {
    *options = (Options){0};
    for (; *arguments; arguments++) {
        const char *argument = *arguments;
        if (bare_command && *argument != '-') break;
        if (strcmp(argument, "--") == 0) {
            arguments++;
            break;
        }
        Option option = option_named(argument);
        if (option == OPTION_COUNT) {
            if (!check_spelling(argument, error)) return false;
            if (bare_command) return fail(error, "unknown option '%s'; see warpwise --help", argument);
            arrput(options->compiler, argument);
            if (nvcc_value_follows(argument) && arguments[1]) arrput(options->compiler, *++arguments);
            continue;
        }
        const char *value = strchr(argument, '=');
        if (value)
            value++;
        else if (OPTIONS[option].needs_value || (option == SAMPLE && is_number(arguments[1])))
            value = *++arguments;
        if (OPTIONS[option].needs_value && (!value || !*value || strncmp(value, "--", 2) == 0))
            return fail(error, "%s needs a value", OPTIONS[option].name);
        if (!apply(options, option, value, error)) return false;
    }
    for (; *arguments; arguments++) arrput(options->command, *arguments);
    return true;
}

void options_release(Options *options) {
    arrfree(options->kernels);
    arrfree(options->launches);
    arrfree(options->compiler);
    arrfree(options->command);
}

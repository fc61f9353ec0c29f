#include "record/journal.h"

#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// cmocka needs the headers above.
#include <cmocka.h>

static char folder[64];

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/warpwise-journal-XXXXXX");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return *seed >> (*seed >> 58);
}

typedef struct {
    LaunchRecord launch;
    AccessRecord access;
    FaultRecord fault;
} Example;

// Its number is its grid's width, so that a reader can make it again.
static const LaunchRecord *make_example(Example *example, uint32_t number) {
    static const char *const names[] = {"add", "copy", "größe"};
    uint64_t seed = number;
    example->access = (AccessRecord){.place = {"a.cu", 7, 3, false}, .op = OP_STORE, .cost = next_random(&seed)};
    for (int lane = 0; lane < WARP_SIZE; lane++)
        example->access.sample.offsets[lane] = number % 2 ? -4 * (lane % 16) : (int64_t)next_random(&seed);
    example->fault = (FaultRecord){.kind = FAULT_RACE, .detail = "twice", .offset = -(int64_t)number};
    example->launch = (LaunchRecord){.kernel = names[number % 3],
                                     .grid = {number, 1, 1},
                                     .accesses = &example->access,
                                     .access_count = 1,
                                     .faults = &example->fault,
                                     .fault_count = 1};
    return &example->launch;
}

typedef struct {
    uint64_t rows, launches, host_faults, refusals;
    uint32_t last_number;
} Seen;

static void check_launch(void *context, const LaunchRecord *launch, uint64_t count) {
    Seen *seen = context;
    Example expected;
    make_example(&expected, launch->grid.x);
    assert_string_equal(launch->kernel, expected.launch.kernel);
    assert_null(launch->module);
    assert_string_equal(launch->accesses[0].place.file, "a.cu");
    assert_int_equal(launch->accesses[0].cost, expected.access.cost);
    assert_memory_equal(launch->accesses[0].sample.offsets, expected.access.sample.offsets, sizeof(int64_t[WARP_SIZE]));
    assert_string_equal(launch->faults[0].detail, "twice");
    assert_int_equal(launch->faults[0].offset, expected.fault.offset);
    seen->rows++;
    seen->launches += count;
    seen->last_number = launch->grid.x;
}

static void check_host_fault(void *context, const FaultRecord *fault) {
    assert_string_equal(fault->place.file, "main.cu");
    ((Seen *)context)->host_faults++;
}

static void check_refusal(void *context, const char *message) {
    assert_string_equal(message, "no");
    ((Seen *)context)->refusals++;
}

static Seen read_all(void) {
    Seen seen = {0};
    Error error;
    assert_true(journal_read(folder, &(JournalReader){check_launch, check_host_fault, check_refusal, &seen}, &error));
    return seen;
}

static Journal *journal_of(uint32_t launches, uint32_t repeats) {
    Error error;
    Example example;
    Journal *journal = journal_create(folder, &error);
    assert_non_null(journal);
    for (uint32_t i = 0; i < launches; i++) journal_add_launch(journal, make_example(&example, i / repeats));
    return journal;
}

static void returns_records_across_many_windows(void **state) {
    (void)state;
    Journal *journal = journal_of(60000, 3);
    journal_add_host_fault(journal, &(FaultRecord){.place.file = "main.cu"});
    journal_add_refusal(journal, "no");
    journal_close(journal);
    Seen seen = read_all();
    assert_int_equal(seen.rows, 20000);
    assert_int_equal(seen.launches, 60000);
    assert_int_equal(seen.host_faults, 1);
    assert_int_equal(seen.refusals, 1);
}

static void keeps_what_a_killed_child_wrote(void **state) {
    (void)state;
    Example example;
    Journal *journal = journal_of(1, 1);
    journal_progress(journal)->launches = 1;
    if (fork() == 0) {
        journal_add_launch(journal, make_example(&example, 99));
        *journal_progress(journal) = (JournalProgress){"add", 2, 3, 4};
        raise(SIGKILL);
    }
    wait(NULL);
    journal_add_launch(journal, make_example(&example, 1));
    journal_close(journal);
    Seen seen = read_all();
    assert_int_equal(seen.rows, 3);
    assert_int_equal(seen.last_number, 99);
    JournalProgress progress;
    journal_read_progress(folder, &progress);
    assert_string_equal(progress.kernel, "add");
    assert_int_equal(progress.launches, 3);
}

static void ignore_launch(void *context, const LaunchRecord *launch, uint64_t count) {
    (void)context, (void)launch, (void)count;
}

static void reports_damage_without_crashing(void **state) {
    (void)state;
    journal_close(journal_of(8, 1));
    char pattern[80];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    FILE *file = fopen(found.gl_pathv[0], "r+b");
    int refused = 0;
    for (long at = 0; at < 1500; at++) {
        uint8_t original, damage = 0xf7;
        Error error;
        assert_int_equal(pread(fileno(file), &original, 1, at), 1);
        assert_int_equal(pwrite(fileno(file), &damage, 1, at), 1);
        refused += !journal_read(folder, &(JournalReader){.on_launch = ignore_launch}, &error);
        assert_int_equal(pwrite(fileno(file), &original, 1, at), 1);
    }
    assert_true(refused > 0);
    fclose(file);
    globfree(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(returns_records_across_many_windows, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(keeps_what_a_killed_child_wrote, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(reports_damage_without_crashing, make_folder, remove_folder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

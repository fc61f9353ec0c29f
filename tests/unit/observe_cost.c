// Sectors and wavefronts, against an H100's figures and against the rules written plainly.
#include "base/containers.h"
#include "observe/cost.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    uint32_t offsets[WARP_SIZE], mask, width;
    AccessOp op;
} Request;

static long next_number(char **row) { return strtol(strsep(row, "\t "), NULL, 10); }

// Columns: space, op, width, cost, ideal, tag requests, and 32 offsets with -1 for an inactive lane.
static bool row_holds(char *row) {
    bool is_shared = !strcmp(strsep(&row, "\t"), "shared");
    const char *op = strsep(&row, "\t");
    Request request = {.op = !strcmp(op, "load") ? OP_LOAD : !strcmp(op, "store") ? OP_STORE : OP_ATOMIC};
    request.width = next_number(&row);
    long actual = next_number(&row);
    long ideal = next_number(&row);
    strsep(&row, "\t");
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        long offset = next_number(&row);
        request.offsets[lane] = offset;
        request.mask |= (uint32_t)(offset >= 0) << lane;
    }
    Cost cost = is_shared ? cost_in_wavefronts(request.offsets, request.mask, request.width, request.op)
                          : cost_in_sectors(request.offsets, request.mask, request.width);
    return cost.actual == actual && cost.ideal == ideal;
}

static void hold_table(const char *path, int rows) {
    FILE *table = fopen(path, "r");
    assert_non_null(table);
    char row[1024];
    int line = 0, wrong = 0;
    while (fgets(row, sizeof row, table)) {
        if (!line++ || row_holds(row)) continue;
        print_error("%s:%d does not hold\n", path, line);
        wrong++;
    }
    fclose(table);
    assert_int_equal(wrong, 0);
    assert_int_equal(line - 1, rows);
}

static void every_measured_pattern_holds(void **state) {
    (void)state;
    hold_table("data/lanes.tsv", 768);
    hold_table("data/lanes_paired.tsv", 2432);
}

static uint32_t below(unsigned short seed[3], uint32_t limit) { return nrand48(seed) % limit; }

// Strides in either direction, scattered or not, with whole, ragged and sparse masks.
static Request random_request(unsigned short seed[3]) {
    Request request = {.width = 1U << below(seed, 5), .op = below(seed, 3)};
    uint32_t base = jrand48(seed), stride = below(seed, 70) - 35, scatter = 1U << below(seed, 3) * below(seed, 12);
    for (int lane = 0; lane < WARP_SIZE; lane++)
        request.offsets[lane] = (base + lane / (1 + base % 3) * stride + below(seed, scatter)) * request.width;
    uint32_t masks[] = {UINT32_MAX, UINT32_MAX >> below(seed, WARP_SIZE), jrand48(seed) | 1U << below(seed, WARP_SIZE)};
    request.mask = masks[below(seed, COUNT_OF(masks))];
    return request;
}

static bool is_first_on(const Request *request, uint32_t mask, int lane, uint32_t bytes) {
    for (int earlier = 0; earlier < lane; earlier++)
        if (mask >> earlier & 1 && request->offsets[earlier] / bytes == request->offsets[lane] / bytes) return false;
    return mask >> lane & 1;
}

static uint32_t fullest_bank(const Request *request, uint32_t mask) {
    uint32_t words[32] = {0}, most = 0;
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        uint32_t *in_bank = &words[request->offsets[lane] / 4 % 32];
        *in_bank += request->op == OP_ATOMIC ? mask >> lane & 1 : is_first_on(request, mask, lane, 4);
        most = MAX(most, *in_bank);
    }
    return most;
}

static void random_requests_follow_the_plain_rules(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 30000; i++) {
        Request request = random_request(seed);
        uint32_t sectors = 0, wavefronts = 0, group = 128 / MAX(request.width, 4);
        for (int lane = 0; lane < WARP_SIZE; lane++) sectors += is_first_on(&request, request.mask, lane, 32);
        assert_int_equal(cost_in_sectors(request.offsets, request.mask, request.width).actual, sectors);

        for (uint32_t first = 0; first < WARP_SIZE; first += group)
            wavefronts += fullest_bank(&request, request.mask & UINT32_MAX >> (WARP_SIZE - group) << first);
        Cost cost = cost_in_wavefronts(request.offsets, request.mask, request.width, request.op);
        bool may_pair = request.op == OP_LOAD && request.width > 4;
        assert_in_range(cost.actual, may_pair ? (wavefronts + 3) / 4 : wavefronts, wavefronts);
        assert_in_range(cost.ideal, 1, cost.actual);

        uint32_t shift = below(seed, 1000) * MAX(request.width, 4);
        for (int lane = 0; lane < WARP_SIZE; lane++) request.offsets[lane] += shift;
        assert_int_equal(cost_in_wavefronts(request.offsets, request.mask, request.width, request.op).actual,
                         cost.actual);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_measured_pattern_holds),
        cmocka_unit_test(random_requests_follow_the_plain_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

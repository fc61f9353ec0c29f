// The functions that CUDA itself gives to kernels: printf, assert, malloc and free.
#include "engine/run/run.h"

#include "base/containers.h"
#include "engine/memory/access.h"

#include <stdlib.h>

enum {
    MAX_STRING_BYTES = 1 << 16,
    MAX_FIELD_BYTES = 1 << 16,
    FLUSH_FROM_BYTES = 8 << 20, // below this, output comes in block order whatever the number of workers
};

// One lane's call.
typedef struct {
    Warp *warp;
    const Op *op;
    uint32_t lane;
} Caller;

static uint64_t argument(Caller caller, uint32_t position) {
    StackRange range = ((const Call *)caller.op->data)->arguments[position];
    uint64_t value = 0;
    memcpy(&value, lane_stack(caller.warp, caller.lane) + range.offset, MIN(range.bytes, sizeof value));
    return value;
}

static void give_result(Caller caller, uint64_t value) {
    const Call *call = caller.op->data;
    if (!call->result_count) return;
    uint8_t *to = lane_stack(caller.warp, caller.lane) + call->results->offset;
    uint32_t bytes = MIN(call->results->bytes, sizeof value);
    memcpy(to, &value, bytes);
    shadow_write(caller.warp->stack.shadow, to - caller.warp->stack.data, bytes, MARK_DEFINED);
}

// Returns a growable array.
static char *read_string(Caller caller, uint64_t address, size_t limit) {
    char *text = NULL, letter;
    while (arrlenu(text) < limit &&
           warp_read_bytes(caller.warp, caller.op, caller.lane, address + arrlenu(text), &letter, 1) && letter)
        arrput(text, letter);
    arrput(text, '\0');
    return text;
}

static uint64_t next_value(Caller caller, uint64_t *address, uint32_t bytes) {
    uint64_t value = 0;
    *address = ROUND_UP(*address, bytes) + bytes;
    if (warp_read_bytes(caller.warp, caller.op, caller.lane, *address - bytes, &value, bytes))
        note_use_of_memory(caller.warp, caller.op, caller.lane, *address - bytes, bytes);
    return value;
}

static void append(Worker *worker, const char *text, size_t length) {
    if (length) memcpy(arraddnptr(worker->text, length), text, length);
}

static int field_size(Caller caller, const char **format, uint64_t *values) {
    long size =
        **format == '*' ? (++*format, (int32_t)next_value(caller, values, 4)) : strtol(*format, (char **)format, 10);
    return (int)MAX(MIN(size, MAX_FIELD_BYTES), -MAX_FIELD_BYTES);
}

// Prints the conversion that follows a percent sign, and returns its end.
static const char *print_conversion(Caller caller, const char *start, uint64_t *values) {
    int flag_count = (int)strspn(start, "-+ #0");
    const char *at = start + flag_count;
    int width = field_size(caller, &at, values), precision = *at == '.' ? (at++, field_size(caller, &at, values)) : -1;
    size_t size_letters = strspn(at, "hlzjtL");
    const char *size = !size_letters ? "" : *at != 'h' ? "ll" : size_letters == 1 ? "h" : "hh";
    char letter = at[size_letters], host_format[32], *text = NULL;
    bool is_integer = letter && strchr("diouxX", letter), is_float = letter && strchr("eEfFgGaA", letter);
    snprintf(host_format, sizeof host_format, "%%%.*s*.*%s%c", MIN(flag_count, 8), start, is_integer ? size : "",
             letter);

    int length;
    if (is_integer && *size == 'l') {
        length = asprintf(&text, host_format, width, precision, (long long)next_value(caller, values, 8));
    } else if (is_integer || letter == 'c') {
        length = asprintf(&text, host_format, width, precision, (int)next_value(caller, values, 4));
    } else if (is_float) {
        union {
            uint64_t bits;
            double number;
        } value = {next_value(caller, values, 8)};
        length = asprintf(&text, host_format, width, precision, value.number);
    } else if (letter == 'p') {
        length = asprintf(&text, host_format, width, precision, (void *)next_value(caller, values, 8));
    } else if (letter == 's') {
        uint64_t address = next_value(caller, values, 8);
        char *string = address ? read_string(caller, address, precision < 0 ? MAX_STRING_BYTES : precision) : NULL;
        length = asprintf(&text, host_format, width, precision, string ? string : "(null)");
        arrfree(string);
    } else {
        append(caller.warp->worker, "%", 1);
        return letter == '%' ? at + size_letters + 1 : start;
    }
    append(caller.warp->worker, or_out_of_memory(length < 0 ? NULL : text), length);
    free(text);
    return at + size_letters + 1;
}

static const Op *print(Warp *warp, const Op *op, Mask mask) {
    Worker *worker = warp->worker;
    size_t start = arrlenu(worker->text);
    EACH_ACTIVE_LANE (lane, mask) {
        Caller caller = {warp, op, lane};
        char *format = read_string(caller, argument(caller, 0), MAX_STRING_BYTES);
        uint64_t values = argument(caller, 1), conversions = 0;
        for (const char *at = format; *at;) {
            size_t plain = strcspn(at, "%");
            append(worker, at, plain);
            conversions += at[plain] && at[plain + 1] != '%';
            at = at[plain] ? print_conversion(caller, at + plain + 1, &values) : at + plain;
        }
        give_result(caller, conversions);
        arrfree(format);
    }
    arrput(worker->printed, ((Printed){warp->block->index, worker, start, arrlenu(worker->text) - start}));
    if (arrlenu(worker->text) + arrlenu(worker->printed) * sizeof(Printed) > FLUSH_FROM_BYTES) flush_printed(worker, 1);
    worker->launch->unrepeatable = true;
    return op + 1;
}

static int compare_printed(const void *left, const void *right) {
    const Printed *a = left, *b = right;
    if (a->block != b->block) return a->block < b->block ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

void flush_printed(Worker *workers, uint32_t count) {
    Printed *all = NULL;
    for (Worker *worker = workers; worker < workers + count; worker++)
        for (ptrdiff_t k = 0; k < arrlen(worker->printed); k++)
            if (worker->printed[k].length) arrput(all, worker->printed[k]);
    if (all) qsort(all, arrlenu(all), sizeof *all, compare_printed);
    FILE *output = workers->engine->config.output;
    for (ptrdiff_t k = 0; output && k < arrlen(all); k++)
        fwrite(all[k].worker->text + all[k].start, 1, all[k].length, output);
    for (Worker *worker = workers; worker < workers + count; worker++) {
        arrfree(worker->printed);
        arrfree(worker->text);
    }
    arrfree(all);
}

static const Op *fail_assertion(Warp *warp, const Op *op, Mask mask) {
    Caller caller = {warp, op, first_lane(mask)};
    Worker *worker = warp->worker;
    char *condition = read_string(caller, argument(caller, 0), MAX_STRING_BYTES);
    char *file = read_string(caller, argument(caller, 1), MAX_STRING_BYTES);
    char *function = read_string(caller, argument(caller, 3), MAX_STRING_BYTES);
    ThreadId id = thread_id(warp, caller.lane);
    // This is the program's own output: CUDA prints the same.
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
            (uint32_t)argument(caller, 2), function, id.block.x, id.block.y, id.block.z, id.thread.x, id.thread.y,
            id.thread.z, condition);
    const char *kept = arena_string(&worker->messages, condition, strlen(condition));
    arrfree(condition);
    arrfree(file);
    arrfree(function);
    return abort_launch(warp, op, mask, FAULT_ASSERT, kept);
}

static const Op *allocate(Warp *warp, const Op *op, Mask mask) {
    EACH_ACTIVE_LANE (lane, mask) {
        Caller caller = {warp, op, lane};
        const Allocation *allocation =
            memory_allocate(&warp->worker->engine->memory, argument(caller, 0), MEMORY_HEAP, NULL);
        give_result(caller, allocation ? allocation->info.address : 0);
    }
    warp->worker->launch->unrepeatable = true;
    return op + 1;
}

static const Op *release(Warp *warp, const Op *op, Mask mask) {
    Memory *memory = &warp->worker->engine->memory;
    EACH_ACTIVE_LANE (lane, mask) {
        uint64_t address = argument((Caller){warp, op, lane}, 0);
        if (!address) continue;
        Allocation *allocation = memory_find(memory, address);
        bool is_ours = allocation && allocation->info.kind == MEMORY_HEAP && allocation->info.address == address;
        if (is_ours && !allocation->info.freed) {
            memory_free(memory, allocation);
            continue;
        }
        const char *why = is_ours ? "the memory is already freed" : "the pointer did not come from device malloc";
        report_fault(warp, op, 1U << lane, (FaultRecord){.kind = FAULT_INVALID_FREE, .detail = why});
    }
    warp->worker->launch->unrepeatable = true;
    return op + 1;
}

const Builtin *builtin_named(const char *name) {
    static const Builtin builtins[] = {
        {"vprintf", print, 2}, {"__assertfail", fail_assertion, 5}, {"malloc", allocate, 1}, {"free", release, 1}};
    for (size_t k = 0; k < COUNT_OF(builtins); k++)
        if (!strcmp(builtins[k].name, name)) return &builtins[k];
    return NULL;
}

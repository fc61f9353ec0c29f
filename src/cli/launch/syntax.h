// The text of a --launch option, such as `add<<<4, 256>>>(1024, float[1024] = 0)`.
#pragma once
#include "base/error.h"
#include "record/record.h"

enum { LAUNCH_MAX_TEXT = 64 << 10, LAUNCH_MAX_NESTING = 32 };
#define LAUNCH_MAX_ELEMENTS (1ULL << 40)

typedef struct {
    uint32_t start, end;
} Span;

// A long double holds every 64-bit integer, signed or not.
typedef struct {
    long double value;
    bool is_integer;
    Span span;
} Number;

typedef enum { FILL_DEFAULT, FILL_CONSTANT, FILL_RANGE, FILL_RANDOM, FILL_FILE } FillKind;

typedef struct {
    FillKind kind;
    Number start, stop, step; // a constant is `start`; `stop` is never reached
    const char *path;
    Span span;
} Fill;

typedef enum { ARGUMENT_NUMBER, ARGUMENT_NULL, ARGUMENT_BUFFER, ARGUMENT_LIST } ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    Span span;
    Number number;

    const char *type; // of a buffer; NULL if its file decides that and its length
    uint64_t length;
    Fill fill;

    const struct Argument *items;
    uint32_t item_count;
} Argument;

typedef struct {
    const char *text, *kernel; // the latter with any template arguments
    Span kernel_span;
    Dim3 grid, block;
    uint32_t shared_bytes;
    Argument arguments; // a list
} LaunchText;

bool launch_parse(LaunchText *launch, Arena *arena, const char *text, Error *error);

// Puts the launch's text under the message, with carets under the span. Returns false.
bool launch_fail(Error *error, const char *text, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// A message for the user, passed up from the place that knows the cause to the one that prints.
#pragma once
#include <stdbool.h>

typedef struct {
    char message[1024];
} Error;

// Always returns false, so that a caller can write `return fail(error, ...)`.
bool fail(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

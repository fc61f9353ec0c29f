/* Common access patterns, each as it is often first written, as it should be written, and as a library call. */
#ifndef PATTERNS_H
#define PATTERNS_H

#include <warpwise.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SLOW, COALESCED, LIBRARY, FORMS } pattern_form;

/* The output has rows x columns elements. Only a product has a depth. */
typedef struct {
    int rows, columns, depth;
    void *out, *a, *b;
} operands;

typedef struct {
    const char *name, *slow_because;
    int rows, columns, depth;
    size_t out_bytes, a_bytes, b_bytes;
    /* All of these queue their work on the default stream. A form that does not exist is NULL. */
    void (*fill)(operands);
    ww_status (*run[FORMS])(operands);
    void (*count_errors)(operands, unsigned *device_counter);
} pattern;

extern const pattern patterns[];
extern const int pattern_count;

#ifdef __cplusplus
}
#endif

#endif

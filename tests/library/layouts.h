/* Seeded random shapes and layouts. */
#ifndef LAYOUTS_H
#define LAYOUTS_H

#include "warpwise.h"

#include <stdbool.h>

typedef struct {
    uint64_t state;
} generator;

uint64_t random_bits(generator *random);
static inline int64_t random_below(generator *random, int64_t limit) {
    return (int64_t)(random_bits(random) % (uint64_t)limit);
}
static inline bool one_in(generator *random, int odds) { return random_below(random, odds) == 0; }

/* A view without memory. Its elements lie in `bytes` bytes, and its first is `origin` bytes into them. */
typedef struct {
    ww_array view;
    int64_t origin, bytes;
} layout;

/* Sets the rank and a shape with at most `most_elements`, favouring extents at which tiles change. */
void draw_shape(ww_array *array, generator *random, int least_rank, int64_t most_elements);

/* Gives a shape permuted, padded, reversed or stepped strides; if `may_repeat`, also ones that revisit elements. */
layout draw_layout(const ww_array *shape, generator *random, bool may_repeat);

/* Finds the origin and size that a view's strides need after `lead` spare bytes. */
layout fit_layout(const ww_array *view, int64_t lead);

int64_t count_elements(const ww_array *array);

/* In bytes from the first element, for the element at `index` in row-major order. */
int64_t element_offset(const ww_array *array, int64_t index);

void print_layout(const char *name, const layout *layout);

#endif

#include "overlap.h"

enum { SEARCH_STEPS = 100000 };

/* A sum of terms stride * x, each x free between its bounds. Strides are positive and fall. */
typedef struct {
    int count;
    struct term {
        int64_t stride, least, most;
    } terms[2 * WW_MAX_RANK];
} sum;

static void add_term(sum *sum, int64_t stride, int64_t least, int64_t most) {
    if (stride == 0) return;
    const struct term term = stride > 0 ? (struct term){stride, least, most} : (struct term){-stride, -most, -least};
    int at = sum->count++;
    for (; at > 0 && sum->terms[at - 1].stride < term.stride; at--) sum->terms[at] = sum->terms[at - 1];
    sum->terms[at] = term;
}

/* Terms with one stride act as a single term, which spares the search from trying each pair of their values. */
static void merge_equal_strides(sum *sum) {
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        if (kept && sum->terms[kept - 1].stride == sum->terms[i].stride) {
            sum->terms[kept - 1].least += sum->terms[i].least;
            sum->terms[kept - 1].most += sum->terms[i].most;
        } else {
            sum->terms[kept++] = sum->terms[i];
        }
    }
    sum->count = kept;
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* Whether the terms from `first` on can add up to something in [low, high]. True also once the steps run out. */
static bool may_reach(const sum *sum, int first, int64_t low, int64_t high, int *steps) {
    if (first == sum->count) return low <= 0 && 0 <= high;
    int64_t rest_least = 0, rest_most = 0;
    for (int i = first + 1; i < sum->count; i++) {
        rest_least += sum->terms[i].stride * sum->terms[i].least;
        rest_most += sum->terms[i].stride * sum->terms[i].most;
    }
    const struct term *term = &sum->terms[first];
    const int64_t from = -floor_divide(rest_most - low, term->stride);
    const int64_t to = floor_divide(high - rest_least, term->stride);
    for (int64_t x = from > term->least ? from : term->least; x <= to && x <= term->most; x++)
        if (--*steps < 0 || may_reach(sum, first + 1, low - x * term->stride, high - x * term->stride, steps))
            return true;
    return false;
}

bool ww_may_overlap(const ww_array *a, const ww_array *b) {
    const int64_t size = (int64_t)ww_type_size(a->type);
    sum difference = {0};
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1) add_term(&difference, a->strides[axis] * size, 0, a->shape[axis] - 1);
    for (int axis = 0; axis < b->rank; axis++)
        if (b->shape[axis] > 1) add_term(&difference, -b->strides[axis] * size, 0, b->shape[axis] - 1);
    merge_equal_strides(&difference);
    const int64_t distance = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data);
    int steps = SEARCH_STEPS;
    return may_reach(&difference, 0, distance - size + 1, distance + size - 1, &steps);
}

bool ww_may_overlap_itself(const ww_array *array) {
    sum difference; /* between the offsets of two elements */
    difference.count = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 1) continue;
        if (array->strides[axis] == 0) return true;
        add_term(&difference, array->strides[axis], 1 - array->shape[axis], array->shape[axis] - 1);
    }
    /* Try each axis as the one of largest stride on which two elements at one address differ. */
    int steps = SEARCH_STEPS;
    int64_t reach = 0;
    for (int first = difference.count - 1; first >= 0; first--) {
        struct term *term = &difference.terms[first];
        if (term->stride <= reach) {
            term->least = 1;
            if (may_reach(&difference, first, 0, 0, &steps)) return true;
            term->least = -term->most;
        }
        reach += term->stride * term->most;
    }
    return false;
}

bool ww_same_view(const ww_array *a, const ww_array *b) {
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
    return a->data == b->data;
}

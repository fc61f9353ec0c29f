#include "layouts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

uint64_t random_bits(generator *random) { /* SplitMix64 */
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void shuffle(int *order, int count, generator *random) {
    for (int i = count - 1; i > 0; i--) {
        const int64_t other = random_below(random, i + 1);
        const int moved = order[i];
        order[i] = order[other];
        order[other] = moved;
    }
}

void draw_shape(ww_array *array, generator *random, int least_rank, int64_t most_elements) {
    const int rank = (int)(one_in(random, 4) ? random_below(random, WW_MAX_RANK + 1) : 1 + random_below(random, 3));
    array->rank = rank > least_rank ? rank : least_rank;
    int order[WW_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    shuffle(order, array->rank, random);
    int64_t room = one_in(random, 3) ? 1 + random_below(random, 1 + most_elements / 50) : most_elements;
    for (int i = 0; i < array->rank; i++) {
        const double share = i + 1 == array->rank ? 1 : (double)random_below(random, 200) / 100 / (array->rank - i);
        int64_t extent = (int64_t)pow((double)room, share);
        extent -= random_below(random, 1 + extent / 2);
        if (extent > 3 && one_in(random, 2)) {
            extent = (int64_t)1 << (int)log2((double)extent);
            if (one_in(random, 3)) extent += random_below(random, 3) - 1;
        }
        array->shape[order[i]] = extent;
        room = room > extent ? room / extent : 1;
    }
}

layout fit_layout(const ww_array *view, int64_t lead) {
    const int64_t size = (int64_t)ww_type_size(view->type);
    layout fitted = {*view, lead, lead + size};
    for (int axis = 0; axis < view->rank && count_elements(view); axis++) {
        const int64_t reach = (view->shape[axis] - 1) * view->strides[axis] * size;
        if (reach < 0) fitted.origin -= reach;
        fitted.bytes += reach < 0 ? -reach : reach;
    }
    return fitted;
}

layout draw_layout(const ww_array *shape, generator *random, bool may_repeat) {
    ww_array view = *shape;
    int order[WW_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (one_in(random, 2)) shuffle(order, view.rank, random);
    const bool plain = one_in(random, 2);
    int64_t stride = !plain && one_in(random, 4) ? 2 + random_below(random, 11) : 1;
    for (int i = view.rank - 1; i >= 0; i--) {
        const int axis = order[i];
        if (may_repeat && !plain && one_in(random, 6)) {
            view.strides[axis] = one_in(random, 2) ? 0 : 1 + random_below(random, stride);
            continue;
        }
        view.strides[axis] = !plain && one_in(random, 5) ? -stride : stride;
        stride = stride * (view.shape[axis] ? view.shape[axis] : 1);
        if (!plain && one_in(random, 3)) stride += random_below(random, stride < 20 ? stride + 1 : 20);
    }
    const int64_t size = (int64_t)ww_type_size(view.type);
    const int64_t lead = one_in(random, 20) ? random_below(random, 32) : size * random_below(random, 32);
    return fit_layout(&view, one_in(random, 2) ? 0 : lead);
}

int64_t count_elements(const ww_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) count *= array->shape[axis];
    return count;
}

int64_t element_offset(const ww_array *array, int64_t index) {
    int64_t offset = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        offset += index % array->shape[axis] * array->strides[axis];
        index /= array->shape[axis];
    }
    return offset * (int64_t)ww_type_size(array->type);
}

void print_layout(const char *name, const layout *layout) {
    fprintf(stderr, "%s: type %d, origin %" PRId64 ", extent:stride", name, layout->view.type, layout->origin);
    for (int axis = 0; axis < layout->view.rank; axis++)
        fprintf(stderr, " %" PRId64 ":%" PRId64, layout->view.shape[axis], layout->view.strides[axis]);
    fprintf(stderr, "\n");
}

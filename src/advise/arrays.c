#include "advise/arrays.h"

#include "advise/symbols.h"

#include <inttypes.h>
#include <string.h>

static void view_argument(Arena *arena, Names *names, const LaunchRecord *launch, const ArrayRef *array,
                          ArrayView *view) {
    view->name = arena_format(arena, "argument %u", array->argument + 1);
    if (array->argument_offset) view->name = arena_format(arena, "%s (byte %u)", view->name, array->argument_offset);
    const Signature *signature = names_kernel(names, launch->kernel, launch->place);
    if (array->argument >= signature->parameter_count) return;

    const Field *parameter = &signature->parameters[array->argument];
    const Type *type = parameter->type;
    const char *path = type_path(arena, &type, array->argument_offset, sizeof(uint64_t));
    if (type->kind == TYPE_POINTER && type->inner->bytes) view->item = type->inner;
    if (!parameter->name) return;
    view->name = arena_format(arena, "%s%s", parameter->name, path);
    view->identifier = strchr(path, '[') ? parameter->name : view->name;
}

static void view_symbol(Arena *arena, Names *names, const LaunchRecord *launch, const char *symbol, ArrayView *view) {
    view->name = view->identifier = symbol_bare_name(arena, symbol);
    const Type *type = names_variable(names, symbol, launch ? launch->place : (SourcePlace){0});
    if (!type) return;
    if (type->kind != TYPE_ARRAY)
        view->variable = type;
    else if (type->inner->bytes)
        view->item = type->inner;
}

ArrayView array_view(Arena *arena, Names *names, const LaunchRecord *launch, const ArrayRef *array, uint64_t width) {
    static const char *const descriptions[] = {
        [ARRAY_NONE] = "no array",
        [ARRAY_ARGUMENT] = "an allocation",
        [ARRAY_SYMBOL] = "a variable",
        [ARRAY_DYNAMIC_SHARED] = "dynamic shared memory",
        [ARRAY_INDIRECT] = "an allocation",
        [ARRAY_STACK] = "a local array",
        [ARRAY_PARAMETERS] = "the kernel's arguments",
    };
    ArrayView view = {.name = descriptions[array->kind], .width = width ? width : 1};
    if (array->kind == ARRAY_ARGUMENT && launch)
        view_argument(arena, names, launch, array, &view);
    else if (array->symbol)
        view_symbol(arena, names, launch, array->symbol, &view);
    view.element_bytes = view.item ? type_without_arrays(view.item)->bytes : view.width;
    return view;
}

static int64_t floor_divide(int64_t value, uint64_t step) {
    return value / (int64_t)step - (value % (int64_t)step < 0);
}

int64_t array_index(const ArrayView *view, int64_t offset) { return floor_divide(offset, view->element_bytes); }

const char *array_element(Arena *arena, const ArrayView *view, int64_t offset) {
    const Type *type = view->variable;
    if (type && (uint64_t)offset < type->bytes)
        return arena_format(arena, "%s%s", view->name, type_path(arena, &type, (uint64_t)offset, view->width));
    if (!view->identifier)
        return arena_format(arena, "element %" PRId64 " of %s", array_index(view, offset), view->name);
    type = view->item;
    uint64_t step = type ? type->bytes : view->element_bytes;
    int64_t index = floor_divide(offset, step);
    const char *path = type ? type_path(arena, &type, (uint64_t)offset - (uint64_t)index * step, view->width) : "";
    return arena_format(arena, "%s[%" PRId64 "]%s", view->name, index, path);
}

const char *array_elements(Arena *arena, const ArrayView *view, const int64_t *offsets, int count, bool more) {
    if (count == 1 && !more) return array_element(arena, view, offsets[0]);
    const char *list = "";
    for (int i = 0; i < count; i++) {
        const char *element = view->identifier ? array_element(arena, view, offsets[i])
                                               : arena_format(arena, "%" PRId64, array_index(view, offsets[i]));
        list = arena_format(arena, "%s%s%s", list, i ? ", " : "", element);
    }
    if (more) list = arena_format(arena, "%s ...", list);
    return view->identifier ? list : arena_format(arena, "elements %s of %s", list, view->name);
}

#include "cli/launch/bind.h"

#include "advise/symbols.h"
#include "advise/words.h"
#include "base/containers.h"
#include "cli/launch/scalar.h"

#include <math.h>
#include <string.h>

enum { LARGEST_ELEMENT = 1 << 20 };

// PTX says whether a parameter is floating, but not whether an integer is signed, or is a pointer.
static const Type *type_in_ptx(Arena *arena, const PtxVariable *parameter) {
    if (!parameter->is_array && parameter->type == PTX_F32) return type_scalar_named("float");
    if (!parameter->is_array && parameter->type == PTX_F64) return type_scalar_named("double");
    Type type = {.name = arena_format(arena, "%u-byte value", (unsigned)parameter->bytes), .bytes = parameter->bytes};
    return arena_copy(arena, &type, sizeof type);
}

const Field *bind_parameters(Arena *arena, Names *names, const PtxFunction *kernel) {
    SourcePlace place = kernel->instruction_count ? kernel->instructions[0].place : (SourcePlace){0};
    const Signature *signature = names_kernel(names, kernel->name, place);
    Field *parameters = ARENA_NEW(arena, Field, kernel->parameter_count);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (signature->parameter_count == kernel->parameter_count) parameters[i] = signature->parameters[i];
        if (!parameters[i].type || parameters[i].type->bytes != kernel->parameters[i]->bytes)
            parameters[i].type = type_in_ptx(arena, kernel->parameters[i]);
    }
    return parameters;
}

static const char *declaration(Arena *arena, const Field *field) {
    return arena_format(arena, "%s%s%s", type_spelling(arena, field->type), field->name ? " " : "",
                        field->name ? field->name : "");
}

const char *bind_signature(Arena *arena, Names *names, const PtxFunction *kernel) {
    const Field *parameters = bind_parameters(arena, names, kernel);
    const char *list = "";
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        list = arena_format(arena, "%s%s%s", list, i ? ", " : "", declaration(arena, &parameters[i]));
    return arena_format(arena, "%s(%s)", symbol_kernel_name(arena, kernel->name), list);
}

typedef struct {
    Arena *arena;
    const char *text;
    Buffer *buffers;
    Error *error;
} Binder;

static bool wrong_type(const Binder *binder, const Argument *argument, const Field *target, const char *advice) {
    return launch_fail(binder->error, binder->text, argument->span, "the kernel takes `%s` here: %s",
                       declaration(binder->arena, target), advice);
}

static bool check_fit(const Binder *binder, const Type *type, long double value, Span span) {
    return scalar_fits(type, value) ||
           launch_fail(binder->error, binder->text, span, "%.20Lg does not fit in %s", value, type->name);
}

// ---- Buffers ----

static void list_scalars(Field **scalars, const Type *type, uint64_t offset) {
    if (type_is_scalar(type)) arrput(*scalars, ((Field){NULL, offset, type}));
    for (uint32_t i = 0; i < type->field_count; i++)
        list_scalars(scalars, type->fields[i].type, offset + type->fields[i].offset);
    for (uint64_t at = 0; type->kind == TYPE_ARRAY && at < type->bytes; at += type->inner->bytes)
        list_scalars(scalars, type->inner, offset + at);
}

static bool alike(const Type *a, const Type *b) {
    return a->bytes == b->bytes && (a->kind == b->kind || (!scalar_is_real(a) && !scalar_is_real(b)));
}

// Whether a buffer of `scalar` will do for an array of `element`, as floats do for float4.
static bool made_of(const Type *element, const Type *scalar) {
    Field *scalars = NULL;
    list_scalars(&scalars, element, 0);
    bool same = element->kind != TYPE_POINTER;
    for (ptrdiff_t i = 0; i < arrlen(scalars); i++) same &= alike(scalars[i].type, scalar);
    arrfree(scalars);
    return same;
}

// A scalar, or one of CUDA's vectors such as float4.
static const Type *built_in_type(Arena *arena, const char *name) {
    const Type *scalar = type_scalar_named(name);
    size_t length = strlen(name);
    if (scalar || !strchr("234", name[length - 1])) return scalar;
    scalar = type_scalar_named(arena_string(arena, name, length - 1));
    if (!scalar) return NULL;
    Type vector = {.kind = TYPE_ARRAY, .bytes = scalar->bytes * (uint64_t)(name[length - 1] - '0'), .inner = scalar};
    return arena_copy(arena, &vector, sizeof vector);
}

static const Type *element_type(const Binder *binder, const Argument *argument, const Field *target,
                                const Type *in_file) {
    const Type *wanted = target->type->inner ? type_without_arrays(target->type->inner) : &TYPE_VOID;
    bool known = wanted->bytes && wanted->bytes <= LARGEST_ELEMENT && wanted->kind != TYPE_POINTER;
    if (wanted->kind == TYPE_POINTER) {
        wrong_type(binder, argument, target, "--launch cannot build an array of pointers; write a main() that does");
        return NULL;
    }
    if (!argument->type) return known ? wanted : in_file;
    const char *scope = strrchr(argument->type, ':');
    if (known && (!strcmp(argument->type, wanted->name) || (scope && !strcmp(scope + 1, wanted->name)))) return wanted;

    const Type *given = built_in_type(binder->arena, argument->type);
    if (given && (!known || made_of(wanted, type_without_arrays(given)))) return given;
    wrong_type(binder, argument, target,
               known ? arena_format(binder->arena, "write %s[...]", wanted->name)
                     : "give a buffer of a built-in type, such as float[1024]");
    return NULL;
}

static bool check_fill(const Binder *binder, const Buffer *buffer) {
    const Fill *fill = &buffer->argument->fill;
    uint64_t values = buffer->length * buffer->scalar_count;
    if (fill->kind == FILL_FILE && buffer->file.length != values)
        return launch_fail(binder->error, binder->text, fill->span, "the file holds %s, and the buffer needs %s",
                           words_count(binder->arena, buffer->file.length, "value"),
                           words_number(binder->arena, values));
    if (fill->kind == FILL_FILE || fill->kind == FILL_DEFAULT) return true;

    long double first = fill->start.value, step = fill->step.value;
    long double last =
        fill->kind == FILL_CONSTANT ? first : first + step * (ceill((fill->stop.value - first) / step) - 1);
    for (uint32_t i = 0; i < buffer->scalar_count; i++) {
        const Type *type = buffer->scalars[i].type;
        if (!check_fit(binder, type, first, fill->span) || !check_fit(binder, type, last, fill->span)) return false;
        if (!scalar_is_real(type) && step != truncl(step)) return check_fit(binder, type, step, fill->span);
    }
    return true;
}

static bool bind_buffer(Binder *binder, const Argument *argument, const Field *target, void *to) {
    Buffer buffer = {.argument = argument, .pointer = to, .length = argument->length};
    Error problem;
    if (argument->fill.kind == FILL_FILE && !npy_read_header(&buffer.file, argument->fill.path, &problem))
        return launch_fail(binder->error, binder->text, argument->fill.span, "%s", problem.message);
    const Type *element = element_type(binder, argument, target, buffer.file.type);
    if (!element) return false;

    Field *scalars = NULL;
    list_scalars(&scalars, element, 0);
    buffer.element_bytes = element->bytes;
    buffer.scalar_count = (uint32_t)arrlen(scalars);
    buffer.scalars = arena_copy(binder->arena, scalars, arrlenu(scalars) * sizeof *scalars);
    arrfree(scalars);
    if (!argument->type) buffer.length = buffer.file.length / MAX(1, buffer.scalar_count);
    arrput(binder->buffers, buffer);
    return check_fill(binder, &buffer);
}

// ---- Values ----

static bool bind_value(Binder *binder, const Argument *argument, const Field *target, char *to);

static bool bind_list(Binder *binder, const Argument *list, const Field *target, char *to) {
    const Type *type = target->type;
    uint64_t count = type->kind == TYPE_STRUCT ? type->field_count : type->bytes / MAX(1, type->inner->bytes);
    if (list->kind != ARGUMENT_LIST || list->item_count != count)
        return wrong_type(binder, list, target,
                          arena_format(binder->arena, "give %s in braces", words_count(binder->arena, count, "value")));
    for (uint32_t i = 0; i < count; i++) {
        Field part = type->kind == TYPE_STRUCT ? type->fields[i] : (Field){NULL, i * type->inner->bytes, type->inner};
        if (!bind_value(binder, &list->items[i], &part, to + part.offset)) return false;
    }
    return true;
}

// The scalar that a number of its own kind is, where only the parameter's size is known.
static const Type *type_for_number(Number number, uint64_t bytes) {
    static const char *const names[][3] = {
        [1] = {NULL, "int8", "uint8"},
        [2] = {"half", "int16", "uint16"},
        [4] = {"float", "int32", "uint32"},
        [8] = {"double", "int64", "uint64"},
    };
    const char *name = bytes < COUNT_OF(names) ? names[bytes][!number.is_integer ? 0 : number.value < 0 ? 1 : 2] : NULL;
    return name ? type_scalar_named(name) : NULL;
}

static bool bind_value(Binder *binder, const Argument *argument, const Field *target, char *to) {
    const Type *type = target->type;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY) return bind_list(binder, argument, target, to);
    bool takes_pointer = type->kind == TYPE_POINTER || (type->kind == TYPE_UNKNOWN && type->bytes == sizeof(uint64_t));
    if (takes_pointer && argument->kind == ARGUMENT_BUFFER) return bind_buffer(binder, argument, target, to);
    if (takes_pointer && argument->kind == ARGUMENT_NULL) return true;

    bool is_number = argument->kind == ARGUMENT_NUMBER;
    if (type->kind == TYPE_POINTER) {
        const char *element = type->inner->bytes ? type_without_arrays(type->inner)->name : NULL;
        return (is_number && argument->number.value == 0) ||
               wrong_type(binder, argument, target,
                          arena_format(binder->arena, "give a buffer, such as %s[1024]", element ? element : "float"));
    }
    if (type->kind == TYPE_UNKNOWN) type = type_for_number(argument->number, type->bytes);
    if (!type)
        return wrong_type(binder, argument, target, "PTX does not say what is in a struct; check its .cu file instead");
    if (!is_number) return wrong_type(binder, argument, target, "give a number");
    if (!scalar_is_real(type) && !argument->number.is_integer)
        return wrong_type(binder, argument, target, "give a whole number");
    if (!check_fit(binder, type, argument->number.value, argument->span)) return false;
    scalar_store(type, to, argument->number.value);
    return true;
}

bool bind_launch(BoundLaunch *bound, Arena *arena, Names *names, const PtxFunction *kernel, const LaunchText *text,
                 Error *error) {
    const Argument *given = &text->arguments;
    uint32_t count = kernel->parameter_count;
    if (given->item_count != count) {
        Span span = given->item_count > count ? given->items[count].span : (Span){given->span.end - 1, given->span.end};
        return launch_fail(error, text->text, span, "%s takes %s, not %u", bind_signature(arena, names, kernel),
                           words_count(arena, count, "argument"), given->item_count);
    }

    const Field *parameters = bind_parameters(arena, names, kernel);
    Binder binder = {.arena = arena, .text = text->text, .error = error};
    *bound = (BoundLaunch){.text = text, .function = kernel, .arguments = ARENA_NEW(arena, void *, count)};
    bool fits = true;
    for (uint32_t i = 0; i < count && fits; i++) {
        bound->arguments[i] = arena_allocate(arena, MIN(kernel->parameters[i]->bytes, LARGEST_ELEMENT));
        fits = bind_value(&binder, &given->items[i], &parameters[i], bound->arguments[i]);
    }
    bound->buffer_count = (uint32_t)arrlen(binder.buffers);
    bound->buffers = arena_copy(arena, binder.buffers, arrlenu(binder.buffers) * sizeof(Buffer));
    arrfree(binder.buffers);
    return fits;
}

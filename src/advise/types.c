#include "advise/types.h"

#include "base/containers.h"

#include <inttypes.h>
#include <string.h>

const Type TYPE_VOID = {.name = "void"};

static const struct {
    Type type;
    const char *aliases[7];
} SCALARS[] = {
    {{.name = "bool", .kind = TYPE_BOOL, .bytes = 1}, {NULL}},
    {{.name = "char", .kind = TYPE_SIGNED, .bytes = 1}, {"signed char", "int8_t", "int8"}},
    {{.name = "unsigned char", .kind = TYPE_UNSIGNED, .bytes = 1}, {"uchar", "uint8_t", "uint8"}},
    {{.name = "short", .kind = TYPE_SIGNED, .bytes = 2}, {"short int", "int16_t", "int16"}},
    {{.name = "unsigned short", .kind = TYPE_UNSIGNED, .bytes = 2}, {"ushort", "uint16_t", "uint16"}},
    {{.name = "int", .kind = TYPE_SIGNED, .bytes = 4}, {"int32_t", "int32"}},
    {{.name = "unsigned int", .kind = TYPE_UNSIGNED, .bytes = 4}, {"unsigned", "uint", "uint32_t", "uint32"}},
    {{.name = "long", .kind = TYPE_SIGNED, .bytes = 8}, {"long int", "long long", "long long int", "int64_t", "int64"}},
    {{.name = "unsigned long", .kind = TYPE_UNSIGNED, .bytes = 8},
     {"unsigned long long", "ulong", "size_t", "uint64_t", "uint64"}},
    {{.name = "half", .kind = TYPE_FLOAT, .bytes = 2}, {"__half", "float16"}},
    {{.name = "bfloat16", .kind = TYPE_BFLOAT, .bytes = 2}, {"__nv_bfloat16", "nv_bfloat16"}},
    {{.name = "float", .kind = TYPE_FLOAT, .bytes = 4}, {"float32"}},
    {{.name = "double", .kind = TYPE_FLOAT, .bytes = 8}, {"float64"}},
};

const Type *type_scalar_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SCALARS); i++) {
        if (strcmp(name, SCALARS[i].type.name) == 0) return &SCALARS[i].type;
        for (const char *const *alias = SCALARS[i].aliases; *alias; alias++)
            if (strcmp(name, *alias) == 0) return &SCALARS[i].type;
    }
    return NULL;
}

bool type_is_scalar(const Type *type) { return type->kind >= TYPE_SIGNED && type->kind <= TYPE_BFLOAT; }

const Type *type_without_arrays(const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->inner;
    return type;
}

const char *type_spelling(Arena *arena, const Type *type) {
    if (type->kind == TYPE_POINTER) return arena_format(arena, "%s*", type_spelling(arena, type->inner));
    if (type->kind == TYPE_ARRAY) return arena_format(arena, "%s[]", type_spelling(arena, type->inner));
    return type->name;
}

const Type *type_from_spelling(Arena *arena, const char *spelling) {
    static const char *const qualifiers[] = {" const", " volatile", " restrict"};
    size_t length = strlen(spelling);
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        size_t tail = strlen(qualifiers[i]);
        if (length > tail && strcmp(spelling + length - tail, qualifiers[i]) == 0)
            return type_from_spelling(arena, arena_string(arena, spelling, length - tail));
    }
    const Type *scalar = type_scalar_named(spelling);
    if (scalar) return scalar;
    Type type = {.name = spelling};
    if (length && spelling[length - 1] == '*')
        type = (Type){.kind = TYPE_POINTER,
                      .bytes = sizeof(uint64_t),
                      .inner = type_from_spelling(arena, arena_string(arena, spelling, length - 1))};
    return arena_copy(arena, &type, sizeof type);
}

static const Field *field_holding(const Type *type, uint64_t offset, uint64_t width) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        if (offset >= field->offset && offset + width <= field->offset + field->type->bytes) return field;
    }
    return NULL;
}

const char *type_path(Arena *arena, const Type **type, uint64_t offset, uint64_t width) {
    const Type *outer = *type;
    if (outer->kind == TYPE_ARRAY && outer->inner->bytes) {
        uint64_t step = outer->inner->bytes;
        *type = outer->inner;
        return arena_format(arena, "[%" PRIu64 "]%s", offset / step, type_path(arena, type, offset % step, width));
    }
    const Field *field = field_holding(outer, offset, width);
    if (!field) return "";
    *type = field->type;
    const char *rest = type_path(arena, type, offset - field->offset, width);
    return field->name ? arena_format(arena, ".%s%s", field->name, rest) : rest;
}

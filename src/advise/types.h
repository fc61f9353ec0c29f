// The user's C types, as far as they are needed to name an element or to build an argument.
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TYPE_UNKNOWN, // also void
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_BOOL,
    TYPE_FLOAT,
    TYPE_BFLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
} TypeKind;

typedef struct Type Type;

typedef struct {
    const char *name; // NULL for a base class, and where it is not known
    uint64_t offset;
    const Type *type;
} Field;

struct Type {
    const char *name; // "float", "Particle"; NULL for pointers and arrays
    TypeKind kind;
    uint64_t bytes;    // 0 if not known
    const Type *inner; // what a pointer points to, or an array holds
    const Field *fields;
    uint32_t field_count;
};

extern const Type TYPE_VOID;

const Type *type_scalar_named(const char *name); // "unsigned int", "uint8_t", "half"; NULL if it is none
bool type_is_scalar(const Type *type);
const Type *type_without_arrays(const Type *type);
const char *type_spelling(Arena *arena, const Type *type); // "float*"

// From the demangler's text, such as "float const*".
const Type *type_from_spelling(Arena *arena, const char *spelling);

// What leads from a value to the `width` bytes at `offset` in it, such as "[3].x". Leaves that part's type in `*type`.
const char *type_path(Arena *arena, const Type **type, uint64_t offset, uint64_t width);

// Interned names and what they mean in nested scopes.
#include "ptx/parser.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 1024, LONGEST_NUMBER = 9 };

static uint32_t hash_of(const char *text, size_t length) {
    uint64_t hash = length, word = 0;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15;
    }
    for (word = 0; length; length--) word = word << 8 | (unsigned char)*text++;
    return (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15 >> 32;
}

static Name **slot_of(const Parser *parser, const char *text, size_t length, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        Name **slot = &parser->names[at & (parser->name_capacity - 1)], *name = *slot;
        if (!name || (name->hash == hash && name->length == length && !memcmp(name->text, text, length))) return slot;
    }
}

static void grow_table(Parser *parser) {
    Name **old = parser->names;
    uint32_t old_capacity = parser->name_capacity;
    parser->name_capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
    parser->names = or_out_of_memory(calloc(parser->name_capacity, sizeof(Name *)));
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i]) *slot_of(parser, old[i]->text, old[i]->length, old[i]->hash) = old[i];
    free(old);
}

static void find_stem(Parser *parser, Name *name) {
    uint32_t stem = name->length;
    while (stem && is_decimal_digit(name->text[stem - 1])) stem--;
    if (!stem || stem == name->length || name->length - stem > LONGEST_NUMBER) return;
    name->number = strtoul(name->text + stem, NULL, 10);
    name->stem = name_intern(parser, name->text, stem);
}

Name *name_intern(Parser *parser, const char *text, size_t length) {
    if (2 * parser->name_count >= parser->name_capacity) grow_table(parser);
    uint32_t hash = hash_of(text, length);
    Name **slot = slot_of(parser, text, length, hash);
    if (*slot) return *slot;

    parser_count_item(parser);
    parser->name_count++;
    Name *name = *slot = ARENA_NEW(&parser->scratch, Name, 1);
    name->text = arena_string(&parser->module->arena, text, length);
    name->length = length;
    name->hash = hash;
    name->dot = strcspn(name->text, ".");
    if (name->dot == length) find_stem(parser, name);
    return name;
}

Name *parse_name(Parser *parser) {
    if (parser->token.kind != TOKEN_WORD) parser_expected(parser, "a name");
    Token word = parser_advance(parser);
    return name_intern(parser, word.text, word.length);
}

static Binding *innermost(Binding **chain) {
    while (*chain && (*chain)->scope->closed) *chain = (*chain)->shadowed;
    return *chain;
}

static Binding *push_binding(Parser *parser, Binding **chain, Binding binding) {
    parser_count_item(parser);
    binding.shadowed = innermost(chain);
    binding.index = UNNUMBERED;
    return *chain = arena_copy(&parser->scratch, &binding, sizeof binding);
}

Binding *name_meaning(Parser *parser, Name *name) {
    Binding *own = innermost(&name->binding);
    Binding *range = name->stem ? innermost(&name->stem->range) : NULL;
    while (range && name->number >= range->count) range = range->shadowed;
    if (!range || (own && own->scope->depth >= range->scope->depth)) return own;
    // A member of a range costs nothing until it is used.
    return push_binding(parser, &name->binding, *range);
}

static Binding *declare(Parser *parser, const Name *name, Binding **chain, Binding binding) {
    const Binding *earlier = innermost(chain);
    if (earlier && earlier->scope == parser->scope) parser_fail(parser, "'%s' is declared twice", name->text);
    binding.scope = parser->scope;
    return push_binding(parser, chain, binding);
}

Binding *name_declare(Parser *parser, Name *name, BindingKind kind) {
    return declare(parser, name, &name->binding, (Binding){.kind = kind});
}

Binding *name_declare_range(Parser *parser, Name *stem, uint32_t count) {
    return declare(parser, stem, &stem->range, (Binding){.kind = BOUND_REGISTER, .count = count});
}

void scope_open(Parser *parser) {
    parser_nest(parser);
    parser_count_item(parser);
    Scope scope = {.outer = parser->scope, .depth = parser->nesting, .first_pending = arrlenu(parser->pending)};
    parser->scope = arena_copy(&parser->scratch, &scope, sizeof scope);
}

void scope_close(Parser *parser) {
    Scope *scope = parser->scope;
    size_t kept = scope->first_pending;
    for (size_t i = kept; i < arrlenu(parser->pending); i++) {
        PendingLabel use = parser->pending[i];
        const Binding *binding = innermost(&use.name->binding);
        if (binding && binding->scope == scope && binding->kind == BOUND_LABEL)
            *use.operand = *binding->label;
        else
            parser->pending[kept++] = use;
    }
    arrsetlen(parser->pending, kept);
    scope->closed = true;
    parser->scope = scope->outer;
    parser->nesting--;
}

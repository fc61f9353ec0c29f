// Registers, variables, parameters and initial values.
#include "ptx/parser.h"

enum { MAX_DIMENSIONS = 16, MAX_ALIGNMENT = 1 << 30 };
#define MAX_VARIABLE_BYTES (1ULL << 40)

static const struct {
    const char *spelling;
    PtxSpace space;
} SPACES[] = {{".param", PTX_PARAM},
              {".global", PTX_GLOBAL},
              {".shared", PTX_SHARED},
              {".local", PTX_LOCAL},
              {".const", PTX_CONST}};

// What comes before the names in a declaration.
typedef struct {
    PtxSpace space;
    PtxType type;
    uint32_t elements, alignment;
    bool is_managed, is_opaque;
} Specifiers;

// An array's extents, outermost first; a vector's length is the last. strides[d] is the size of one item of level d.
typedef struct {
    uint32_t rank;
    uint64_t extents[MAX_DIMENSIONS + 1], strides[MAX_DIMENSIONS + 1];
} Shape;

static PtxSpace space_named(Token token) {
    for (size_t i = 0; i < COUNT_OF(SPACES); i++)
        if (token_is(token, SPACES[i].spelling)) return SPACES[i].space;
    return PTX_GENERIC;
}

bool parser_at_declaration(const Parser *parser) {
    return token_is(parser->token, ".reg") || space_named(parser->token) != PTX_GENERIC;
}

static uint32_t parse_alignment(Parser *parser) {
    uint32_t alignment = parse_literal(parser);
    if (!alignment || alignment & (alignment - 1) || alignment > MAX_ALIGNMENT)
        parser_fail(parser, "an alignment must be a power of two, at most %d", MAX_ALIGNMENT);
    return alignment;
}

// attributes := '(' ('.managed' | '.unified' '(' integer ',' integer ')') (',' ...)* ')'
bool parse_attributes(Parser *parser) {
    bool is_managed = false;
    parser_expect(parser, '(');
    do {
        if (parser_accept_text(parser, ".managed")) {
            is_managed = true;
        } else if (parser_accept_text(parser, ".unified")) {
            parser_expect(parser, '(');
            do parse_integer(parser);
            while (parser_accept(parser, ','));
            parser_expect(parser, ')');
        } else {
            parser_expected(parser, "'.managed' or '.unified'");
        }
    } while (parser_accept(parser, ','));
    parser_expect(parser, ')');
    return is_managed;
}

// After '.ptr': space? ('.align' n)?, which describe what is pointed at.
static void parse_pointee(Parser *parser) {
    if (space_named(parser->token) != PTX_GENERIC) parser_advance(parser);
    if (parser_accept_text(parser, ".align")) parse_alignment(parser);
}

// specifiers := ('.reg' | space) ('.align' n | '.attribute' attributes | '.ptr' pointee | vector | type)*
static Specifiers parse_specifiers(Parser *parser) {
    Specifiers specifiers = {.space = space_named(parser_advance(parser)), .elements = 1};
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        Token token = parser_advance(parser);
        if (token_is(token, ".align")) {
            specifiers.alignment = parse_alignment(parser);
        } else if (token_is(token, ".attribute")) {
            specifiers.is_managed = parse_attributes(parser);
        } else if (token_is(token, ".ptr")) {
            parse_pointee(parser);
        } else if (token_is(token, ".v2") || token_is(token, ".v4") || token_is(token, ".v8")) {
            specifiers.elements = token.text[2] - '0';
        } else if (token_is(token, ".texref") || token_is(token, ".samplerref") || token_is(token, ".surfref")) {
            specifiers.type = PTX_B64;
            specifiers.is_opaque = true;
        } else {
            const char *spelling = name_intern(parser, token.text + 1, token.length - 1)->text;
            specifiers.type = ptx_type_named(spelling);
            if (!specifiers.type) parser_fail_at(parser, token.line, "'.%s' is not a type", spelling);
        }
    }
    if (!specifiers.type) parser_expected(parser, "a type");
    return specifiers;
}

// register := name ('<' count '>')?
static void parse_register(Parser *parser, const Specifiers *specifiers) {
    Name *name = parse_name(parser);
    Binding *binding;
    if (parser_accept(parser, '<')) {
        binding = name_declare_range(parser, name, parse_literal(parser));
        parser_expect(parser, '>');
    } else {
        binding = name_declare(parser, name, BOUND_REGISTER);
    }
    binding->type = specifiers->type;
    binding->elements = specifiers->elements;
}

static uint32_t element_bytes(const PtxVariable *variable) { return ptx_type_bits(variable->type) / 8; }

// shape := ('[' integer? ']')*
static Shape parse_shape(Parser *parser, PtxVariable *variable, uint32_t elements) {
    Shape shape = {0};
    while (parser_accept(parser, '[')) {
        if (shape.rank == MAX_DIMENSIONS) parser_fail(parser, "more than %d dimensions", MAX_DIMENSIONS);
        uint64_t extent = parser->token.kind == ']' ? 0 : parse_integer(parser);
        if (!extent && shape.rank) parser_fail(parser, "only the first dimension may be left open");
        shape.extents[shape.rank++] = extent;
        parser_expect(parser, ']');
        variable->is_array = true;
    }
    if (elements > 1) shape.extents[shape.rank++] = elements;
    variable->bytes = element_bytes(variable);
    for (uint32_t level = shape.rank; level--;) {
        if (shape.extents[level] > MAX_VARIABLE_BYTES / variable->bytes)
            parser_fail(parser, "'%s' is larger than %llu GiB", variable->name, MAX_VARIABLE_BYTES >> 30);
        shape.strides[level] = variable->bytes;
        variable->bytes *= shape.extents[level];
    }
    return shape;
}

static uint8_t *initial_at(Parser *parser, uint64_t offset, uint32_t bytes) {
    size_t used = arrlenu(parser->initial), added = offset + bytes - used;
    parser->initial_bytes += added;
    if (parser->initial_bytes > PTX_MAX_BYTES)
        parser_fail(parser, "initial values take more than %d MiB", PTX_MAX_BYTES >> 20);
    memset(arraddnptr(parser->initial, added), 0, added);
    return parser->initial + offset;
}

// symbol := (name | 'generic' '(' name ')') offset
static void parse_symbol(Parser *parser, PtxRelocation relocation) {
    Name *name = parse_name(parser);
    if (!strcmp(name->text, "generic") && parser_accept(parser, '(')) {
        name = parse_name(parser);
        parser_expect(parser, ')');
    }
    const Binding *binding = name_meaning(parser, name);
    if (binding && binding->kind == BOUND_VARIABLE)
        relocation.variable = binding->variable;
    else if (binding && binding->kind == BOUND_FUNCTION)
        relocation.function = binding->function;
    else
        parser_fail(parser, "'%s' is not a declared variable or function", name->text);
    relocation.addend = (int64_t)parse_offset(parser);
    parser_count_item(parser);
    arrput(parser->relocations, relocation);
}

static void store_constant(uint8_t *to, const PtxVariable *variable, Constant value) {
    if (variable->type == PTX_F32 && value.kind != PTX_FLOAT32)
        memcpy(to, &(float){(float)constant_as_double(value)}, sizeof(float));
    else if (variable->type == PTX_F64 && value.kind != PTX_FLOAT64)
        memcpy(to, &(double){constant_as_double(value)}, sizeof(double));
    else
        memcpy(to, &value.bits, MIN(element_bytes(variable), sizeof value.bits));
}

// element := symbol | constant | mask '(' (symbol | integer) ')', where the mask picks one byte
static void parse_element(Parser *parser, const PtxVariable *variable, uint64_t offset) {
    uint8_t *to = initial_at(parser, offset, element_bytes(variable));
    if (token_is_name(parser->token)) {
        parse_symbol(parser,
                     (PtxRelocation){.offset = offset, .bytes = MIN(element_bytes(variable), sizeof(uint64_t))});
        return;
    }
    Constant value = parse_constant(parser);
    if (!parser_accept(parser, '(')) {
        store_constant(to, variable, value);
        return;
    }
    int shift = value.bits ? __builtin_ctzll(value.bits) : 0;
    if (shift % 8 || value.bits >> shift != UINT8_MAX) parser_fail(parser, "a mask must pick one whole byte");
    if (token_is_name(parser->token))
        parse_symbol(parser, (PtxRelocation){.offset = offset, .bytes = 1, .shift = shift});
    else
        *to = parse_integer(parser) >> shift;
    parser_expect(parser, ')');
}

// value := element | '{' (value (',' value)*)? '}'. Returns how many values the braces held.
static uint64_t parse_value(Parser *parser, const PtxVariable *variable, const Shape *shape, uint32_t level,
                            uint64_t offset) {
    if (level == shape->rank) {
        parse_element(parser, variable, offset);
        return 1;
    }
    uint64_t count = 0,
             room = shape->extents[level] ? shape->extents[level] : MAX_VARIABLE_BYTES / shape->strides[level];
    parser_expect(parser, '{');
    for (; !parser_accept(parser, '}'); count++) {
        if (count) parser_expect(parser, ',');
        if (count == room) parser_fail(parser, "too many initial values for '%s'", variable->name);
        parse_value(parser, variable, shape, level + 1, offset + count * shape->strides[level]);
    }
    return count;
}

static void parse_initial_value(Parser *parser, PtxVariable *variable, const Shape *shape) {
    if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST)
        parser_fail(parser, "only .global and .const variables can have initial values");
    arrfree(parser->initial);
    arrfree(parser->relocations);
    uint64_t count = parse_value(parser, variable, shape, 0, 0);
    if (!variable->bytes) variable->bytes = count * shape->strides[0];
    variable->initial = PARSER_KEEP(parser, parser->initial);
    variable->initial_bytes = arrlenu(parser->initial);
    variable->relocations = PARSER_KEEP(parser, parser->relocations);
    variable->relocation_count = arrlenu(parser->relocations);
}

// At module scope, .extern declarations and one definition of a name are all the same variable.
static PtxVariable *declare_variable(Parser *parser, Name *name, const PtxVariable *declared) {
    bool at_module_scope = !parser->scope->outer;
    const Binding *earlier = at_module_scope ? name_meaning(parser, name) : NULL;
    if (earlier && earlier->kind == BOUND_VARIABLE && (earlier->variable->is_extern || declared->is_extern)) {
        if (!declared->is_extern) *earlier->variable = *declared;
        return earlier->variable;
    }
    PtxVariable *variable = arena_copy(&parser->module->arena, declared, sizeof *declared);
    name_declare(parser, name, BOUND_VARIABLE)->variable = variable;
    if (at_module_scope) arrput(parser->variables, variable);
    return variable;
}

// variable := name shape ('=' value)?
static PtxVariable *parse_variable(Parser *parser, const Specifiers *specifiers, Linkage linkage) {
    if (specifiers->type == PTX_PRED) parser_fail(parser, "only a register can be a predicate");
    Name *name = parse_name(parser);
    PtxVariable declared = {.name = name->text,
                            .space = specifiers->space,
                            .type = specifiers->type,
                            .is_extern = linkage.is_extern,
                            .is_visible = linkage.is_visible,
                            .is_managed = specifiers->is_managed};
    declared.alignment = MAX(specifiers->alignment, element_bytes(&declared) * specifiers->elements);
    Shape shape = parse_shape(parser, &declared, specifiers->elements);
    PtxVariable *variable = declare_variable(parser, name, &declared);
    if (!parser_accept(parser, '=')) return variable;
    if (linkage.is_extern) parser_fail(parser, "an .extern variable cannot have an initial value");
    if (specifiers->is_opaque)
        parser_skip_braces(parser);
    else
        parse_initial_value(parser, variable, &shape);
    return variable;
}

// declaration := specifiers (register | variable) (',' ...)* ';'
void parse_declaration(Parser *parser, Linkage linkage) {
    Specifiers specifiers = parse_specifiers(parser);
    if (specifiers.space == PTX_GENERIC && !parser->scope->outer)
        parser_fail(parser, "registers must be declared inside a function");
    do {
        if (specifiers.space == PTX_GENERIC)
            parse_register(parser, &specifiers);
        else
            parse_variable(parser, &specifiers, linkage);
    } while (parser_accept(parser, ','));
    parser_expect(parser, ';');
}

// parameters := ('(' (specifiers variable (',' ...)*)? ')')?
const PtxVariable *const *parse_parameters(Parser *parser, uint32_t *count) {
    arrfree(parser->parameters);
    if (parser_accept(parser, '(')) {
        while (!parser_accept(parser, ')')) {
            if (arrlenu(parser->parameters)) parser_expect(parser, ',');
            if (token_is(parser->token, ".reg"))
                parser_fail(parser, "parameters declared .reg are not supported; declare them .param");
            if (!token_is(parser->token, ".param")) parser_expected(parser, "'.param'");
            Specifiers specifiers = parse_specifiers(parser);
            PtxVariable *parameter = parse_variable(parser, &specifiers, (Linkage){0});
            arrput(parser->parameters, parameter);
        }
    }
    *count = arrlenu(parser->parameters);
    return PARSER_KEEP(parser, parser->parameters);
}

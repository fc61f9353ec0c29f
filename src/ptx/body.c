// A function's body: scopes, labels, instructions and their operands.
#include "ptx/parser.h"

static PtxOperand parse_operand(Parser *parser, bool in_call);

static void push_operand(Parser *parser, size_t first, PtxOperand operand) {
    if (arrlenu(parser->operands) - first == PTX_MAX_OPERANDS)
        parser_fail(parser, "more than %d operands in one list", PTX_MAX_OPERANDS);
    parser_count_item(parser);
    arrput(parser->operands, operand);
}

// Moves the operands pushed since `first` into the module, where labels among them can be settled later.
static PtxOperand gather(Parser *parser, PtxOperandKind kind, size_t first) {
    uint32_t count = arrlenu(parser->operands) - first;
    if (!count) return (PtxOperand){.kind = kind};
    PtxOperand *items = arena_copy(&parser->module->arena, parser->operands + first, count * sizeof *items);
    arrsetlen(parser->operands, first);
    for (PtxOperand *item = items; item < items + count; item++) {
        if (item->kind != PTX_LABEL) continue;
        PendingLabel use = {item, name_intern(parser, item->name, strlen(item->name)), item->index};
        arrput(parser->pending, use);
    }
    return (PtxOperand){.kind = kind, .items = items, .item_count = count};
}

// items := (operand (',' operand)*)? closer
static PtxOperand parse_items(Parser *parser, PtxOperandKind kind, char closer, bool in_call) {
    parser_nest(parser);
    size_t first = arrlenu(parser->operands);
    if (parser->token.kind != (TokenKind)closer) {
        do push_operand(parser, first, parse_operand(parser, in_call));
        while (parser_accept(parser, ','));
    }
    parser_expect(parser, closer);
    parser->nesting--;
    return gather(parser, kind, first);
}

static PtxOperand register_operand(Parser *parser, Binding *binding, const Name *name, const char *selector) {
    if (binding->index == UNNUMBERED) {
        binding->index = arrlenu(parser->register_types);
        for (uint32_t i = 0; i < binding->elements; i++) arrput(parser->register_types, binding->type);
    }
    if (binding->elements == 1) return (PtxOperand){.kind = PTX_REGISTER, .index = binding->index, .name = selector};
    if (selector) {
        static const char FIELDS[] = "xyzwrgba";
        const char *field = selector[1] ? NULL : strchr(FIELDS, selector[0]);
        uint32_t element = field ? (field - FIELDS) % 4 : binding->elements;
        if (element >= binding->elements) parser_fail(parser, "'%s' is not an element of that vector", name->text);
        return (PtxOperand){.kind = PTX_REGISTER, .index = binding->index + element};
    }
    size_t first = arrlenu(parser->operands);
    for (uint32_t i = 0; i < binding->elements; i++)
        push_operand(parser, first, (PtxOperand){.kind = PTX_REGISTER, .index = binding->index + i});
    return gather(parser, PTX_VECTOR, first);
}

// After a variable's name: ('[' integer ']')? offset
static PtxOperand variable_operand(Parser *parser, const PtxVariable *variable) {
    PtxOperand operand = {.kind = PTX_VARIABLE, .variable = variable};
    if (parser_accept(parser, '[')) {
        operand.bits = parse_integer(parser) * (ptx_type_bits(variable->type) / 8);
        parser_expect(parser, ']');
    }
    operand.bits += parse_offset(parser);
    return operand;
}

static PtxOperand parse_named(Parser *parser) {
    uint32_t line = parser->token.line;
    Name *name = parse_name(parser);
    const char *selector = name->dot < name->length ? name->text + name->dot + 1 : NULL;
    Name *base = selector ? name_intern(parser, name->text, name->dot) : name;
    Binding *binding = name_meaning(parser, base);
    if (binding && binding->kind == BOUND_REGISTER) return register_operand(parser, binding, name, selector);
    if (binding && binding->kind == BOUND_VARIABLE && !selector) return variable_operand(parser, binding->variable);
    if (binding && binding->kind == BOUND_FUNCTION && !selector)
        return (PtxOperand){.kind = PTX_FUNCTION, .function = binding->function};
    if (!strcmp(name->text, "_")) return (PtxOperand){.kind = PTX_SINK};
    bool past_its_range = base->stem && base->stem->range;
    if (!binding && name->text[0] == '%' && !past_its_range)
        return (PtxOperand){.kind = PTX_SPECIAL, .name = name->text};
    // Until its scope closes, a label keeps its name and line.
    return (PtxOperand){.kind = PTX_LABEL, .name = name->text, .index = line};
}

// simple := ('!' | '-')? named | constant
static PtxOperand parse_simple(Parser *parser) {
    if (token_is_name(parser->token)) return parse_named(parser);
    if ((parser->token.kind == '!' || parser->token.kind == '-') && token_is_name(parser_peek(parser))) {
        parser_advance(parser);
        PtxOperand operand = parse_named(parser);
        operand.negated = true;
        return operand;
    }
    Constant constant = parse_constant(parser);
    return (PtxOperand){.kind = constant.kind, .bits = constant.bits};
}

// address := '[' simple offset (',' operand)* ']' '.unified'?
static PtxOperand parse_address(Parser *parser) {
    parser_nest(parser);
    size_t first = arrlenu(parser->operands);
    PtxOperand base = parse_simple(parser);
    uint64_t offset = parse_offset(parser);
    if (base.kind == PTX_VARIABLE) {
        offset += base.bits;
        base.bits = 0;
    }
    push_operand(parser, first, base);
    while (parser_accept(parser, ',')) push_operand(parser, first, parse_operand(parser, false));
    parser_expect(parser, ']');
    parser_accept_text(parser, ".unified");
    parser->nesting--;
    PtxOperand address = gather(parser, PTX_ADDRESS, first);
    address.bits = offset;
    return address;
}

// operand := address | '(' items ')' | (simple | '{' items '}') ('|' simple)?
static PtxOperand parse_operand(Parser *parser, bool in_call) {
    if (parser_accept(parser, '[')) return parse_address(parser);
    if (in_call && parser_accept(parser, '(')) return parse_items(parser, PTX_LIST, ')', false);
    PtxOperand operand =
        parser_accept(parser, '{') ? parse_items(parser, PTX_VECTOR, '}', false) : parse_simple(parser);
    if (!parser_accept(parser, '|')) return operand;
    size_t first = arrlenu(parser->operands);
    push_operand(parser, first, operand);
    push_operand(parser, first, parse_simple(parser));
    return gather(parser, PTX_PAIR, first);
}

static void split_into_parts(Parser *parser, Name *name) {
    Arena *arena = &parser->module->arena;
    char *rest = arena_string(arena, name->text, name->length);
    for (const char *dot = rest; dot; dot = strchr(dot + 1, '.')) {
        parser_count_item(parser);
        name->part_count++;
    }
    const char **parts = ARENA_NEW(arena, const char *, name->part_count);
    for (uint32_t i = 0; i < name->part_count; i++) parts[i] = strsep(&rest, ".");
    name->parts = parts;
}

// Blanks may come before a modifier: `ld.global .f32`.
static Name *join_modifiers(Parser *parser, const Name *name) {
    char *joined = NULL;
    memcpy(arraddnptr(joined, name->length), name->text, name->length);
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        Token modifier = parser_advance(parser);
        memcpy(arraddnptr(joined, modifier.length), modifier.text, modifier.length);
    }
    size_t length = arrlenu(joined);
    const char *text = arena_copy(&parser->scratch, joined, length);
    arrfree(joined);
    return name_intern(parser, text, length);
}

// The rest of: instruction := ('@' simple)? mnemonic items ';'
static void parse_instruction(Parser *parser, Token start, const PtxOperand *guard, Name *mnemonic) {
    if (parser->token.kind == TOKEN_DIRECTIVE) mnemonic = join_modifiers(parser, mnemonic);
    if (!mnemonic->parts) split_into_parts(parser, mnemonic);
    PtxOperand operands = parse_items(parser, PTX_LIST, ';', !strcmp(mnemonic->parts[0], "call"));
    PtxInstruction instruction = {.text = mnemonic->text,
                                  .opcode = mnemonic->parts[0],
                                  .modifiers = mnemonic->parts + 1,
                                  .modifier_count = mnemonic->part_count - 1,
                                  .operands = operands.items,
                                  .operand_count = operands.item_count,
                                  .guard = guard,
                                  .ptx_line = start.line,
                                  .text_offset = start.text - parser->module->text};
    parser_count_item(parser);
    lines_mark_instruction(parser->lines, &instruction);
    arrput(parser->instructions, instruction);
}

static const PtxOperand *parse_guard(Parser *parser) {
    PtxOperand guard = parse_simple(parser);
    if (guard.kind != PTX_REGISTER || parser->register_types[guard.index] != PTX_PRED)
        parser_fail(parser, "a guard must be a declared predicate register");
    return arena_copy(&parser->module->arena, &guard, sizeof guard);
}

// After name ':' may come '.branchtargets' items ';', or a '.callprototype' or '.calltargets' statement.
static void parse_label(Parser *parser, Name *name) {
    Binding *binding = name_declare(parser, name, BOUND_LABEL);
    PtxOperand label = {.kind = PTX_LABEL, .index = arrlenu(parser->instructions)};
    if (parser_accept_text(parser, ".branchtargets")) {
        label = parse_items(parser, PTX_LIST, ';', false);
    } else if (token_is(parser->token, ".callprototype") || token_is(parser->token, ".calltargets")) {
        parser_skip_statement(parser);
        label = (PtxOperand){.kind = PTX_SPECIAL, .name = name->text};
    }
    binding->label = arena_copy(&parser->scratch, &label, sizeof label);
}

static void parse_block(Parser *parser);

static void parse_statement(Parser *parser) {
    Token start = parser->token;
    if (start.kind == TOKEN_WORD) {
        Name *name = parse_name(parser);
        if (parser_accept(parser, ':'))
            parse_label(parser, name);
        else
            parse_instruction(parser, start, NULL, name);
    } else if (token_is(start, ".loc")) {
        parse_loc_directive(parser);
    } else if (parser_accept(parser, '@')) {
        const PtxOperand *guard = parse_guard(parser);
        parse_instruction(parser, start, guard, parse_name(parser));
    } else if (start.kind == '{') {
        parse_block(parser);
        parser_advance(parser);
    } else if (parser_at_declaration(parser)) {
        parse_declaration(parser, (Linkage){0});
    } else if (parser_accept_text(parser, ".extern") && parser_at_declaration(parser)) {
        parse_declaration(parser, (Linkage){.is_extern = true});
    } else if (token_is(start, ".pragma")) {
        parser_skip_statement(parser);
    } else if (token_is(start, ".file")) {
        parse_file_directive(parser);
    } else if (!parser_accept(parser, ';')) {
        parser_expected(parser, "an instruction, a declaration or '}'");
    }
}

// block := '{' statement* '}'. Stops at the closing brace.
static void parse_block(Parser *parser) {
    parser_expect(parser, '{');
    scope_open(parser);
    while (parser->token.kind != '}') parse_statement(parser);
    scope_close(parser);
}

void parse_body(Parser *parser, PtxFunction *function) {
    arrfree(parser->instructions);
    arrfree(parser->register_types);
    lines_start_function(parser->lines);
    function->text_start = parser->token.text - parser->module->text;
    parse_block(parser);
    function->text_end = parser_advance(parser).text + 1 - parser->module->text;
    if (arrlenu(parser->pending))
        parser_fail_at(parser, parser->pending[0].line, "'%s' is not declared", parser->pending[0].name->text);

    PtxInstruction *instructions = PARSER_KEEP(parser, parser->instructions);
    function->instructions = instructions;
    function->instruction_count = arrlenu(parser->instructions);
    function->register_types = PARSER_KEEP(parser, parser->register_types);
    function->register_count = arrlenu(parser->register_types);
    function->is_defined = true;
    lines_end_function(parser->lines, instructions, function->instruction_count);
}

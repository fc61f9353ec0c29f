// Literals and constant expressions, typed as the PTX manual's "Integer Constant Expression Evaluation" says.
#include "ptx/parser.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

enum { WARP_SZ = 32 };

static Constant integer(uint64_t bits, bool is_unsigned) { return (Constant){PTX_INTEGER, is_unsigned, bits}; }

static Constant real(double value) {
    Constant constant = {.kind = PTX_FLOAT64};
    memcpy(&constant.bits, &value, sizeof value);
    return constant;
}

double constant_as_double(Constant constant) {
    if (constant.kind == PTX_INTEGER)
        return constant.is_unsigned ? (double)constant.bits : (double)(int64_t)constant.bits;
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {constant.bits};
    return constant.kind == PTX_FLOAT32 ? value.narrow : value.wide;
}

// Returns the end of the digits.
static const char *read_digits(Parser *parser, const char *digits, int base, uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoull(digits, &end, base);
    if (errno) parser_fail(parser, "this number does not fit in 64 bits");
    return end == digits ? NULL : end;
}

static Constant decimal_real(Parser *parser) {
    // The program that we are linked into may have chosen a decimal comma.
    locale_t locale = or_out_of_memory(newlocale(LC_ALL_MASK, "C", NULL));
    char *end;
    double value = strtod_l(parser->token.text, &end, locale);
    freelocale(locale);
    if (end != parser->token.text + parser->token.length) parser_expected(parser, "a number");
    return real(value);
}

static Constant number_value(Parser *parser) {
    const char *text = parser->token.text, *end = text + parser->token.length;
    int prefix = text[0] == '0' && end - text > 2 ? text[1] | ('a' - 'A') : 0;
    uint64_t bits;
    if (prefix == 'f' || prefix == 'd') {
        if (end - text - 2 != (prefix == 'f' ? 8 : 16) || read_digits(parser, text + 2, 16, &bits) != end)
            parser_expected(parser, "8 hexadecimal digits after 0f, or 16 after 0d");
        return (Constant){.kind = prefix == 'f' ? PTX_FLOAT32 : PTX_FLOAT64, .bits = bits};
    }
    const char *after_digits = text;
    while (is_decimal_digit(*after_digits)) after_digits++;
    if (*after_digits == '.' || *after_digits == 'e' || *after_digits == 'E') return decimal_real(parser);

    bool has_suffix = end[-1] == 'U';
    const char *stop = prefix == 'b' ? read_digits(parser, text + 2, 2, &bits) : read_digits(parser, text, 0, &bits);
    if (stop != end - has_suffix) parser_expected(parser, "a number");
    return integer(bits, has_suffix || bits > INT64_MAX);
}

static uint64_t integer_bits(Parser *parser, Constant constant) {
    if (constant.kind != PTX_INTEGER) parser_fail(parser, "expected an integer, found a floating-point number");
    return constant.bits;
}

static Constant negative(Constant value) {
    if (value.kind == PTX_INTEGER)
        value.bits = -value.bits;
    else
        value.bits ^= 1ULL << (value.kind == PTX_FLOAT32 ? 31 : 63);
    return value;
}

static Constant parse_unary(Parser *parser);

// prefixed := ('+' | '-' | '!' | '~' | '(.s64)' | '(.u64)') unary | '(' constant ')' | 'WARP_SZ'
static Constant parse_prefixed(Parser *parser) {
    if (parser_accept(parser, '+')) return parse_unary(parser);
    if (parser_accept(parser, '-')) return negative(parse_unary(parser));
    if (parser_accept(parser, '!')) return integer(!integer_bits(parser, parse_unary(parser)), false);
    if (parser_accept(parser, '~')) return integer(~integer_bits(parser, parse_unary(parser)), true);
    if (parser_accept_text(parser, "WARP_SZ")) return integer(WARP_SZ, false);
    if (!parser_accept(parser, '(')) parser_expected(parser, "a value");

    bool is_unsigned = parser_accept_text(parser, ".u64");
    if (is_unsigned || parser_accept_text(parser, ".s64")) {
        parser_expect(parser, ')');
        return integer(integer_bits(parser, parse_unary(parser)), is_unsigned);
    }
    Constant inner = parse_constant(parser);
    parser_expect(parser, ')');
    return inner;
}

// unary := number | prefixed
static Constant parse_unary(Parser *parser) {
    Constant value;
    if (parser->token.kind == TOKEN_NUMBER) {
        value = number_value(parser);
        parser_advance(parser);
    } else {
        parser_nest(parser);
        value = parse_prefixed(parser);
        parser->nesting--;
    }
    return value;
}

// 0 if it is no binary operator.
static int precedence(int token) {
    static const uint8_t LEVELS[TOKEN_STRAY + 1] = {[TOKEN_OR] = 1,
                                                    [TOKEN_AND] = 2,
                                                    ['|'] = 3,
                                                    ['^'] = 4,
                                                    ['&'] = 5,
                                                    [TOKEN_EQUAL] = 6,
                                                    [TOKEN_NOT_EQUAL] = 6,
                                                    ['<'] = 7,
                                                    ['>'] = 7,
                                                    [TOKEN_LESS_EQUAL] = 7,
                                                    [TOKEN_GREATER_EQUAL] = 7,
                                                    [TOKEN_SHIFT_LEFT] = 8,
                                                    [TOKEN_SHIFT_RIGHT] = 8,
                                                    ['+'] = 9,
                                                    ['-'] = 9,
                                                    ['*'] = 10,
                                                    ['/'] = 10,
                                                    ['%'] = 10};
    return LEVELS[token];
}

static Constant compare(Parser *parser, int operation, bool less, bool equal, bool greater) {
    switch (operation) {
    case '<': return integer(less, false);
    case '>': return integer(greater, false);
    case TOKEN_LESS_EQUAL: return integer(less || equal, false);
    case TOKEN_GREATER_EQUAL: return integer(greater || equal, false);
    case TOKEN_EQUAL: return integer(equal, false);
    case TOKEN_NOT_EQUAL: return integer(!equal, false);
    default: parser_fail(parser, "this operator needs integers");
    }
}

static Constant apply_to_reals(Parser *parser, int operation, double a, double b) {
    switch (operation) {
    case '+': return real(a + b);
    case '-': return real(a - b);
    case '*': return real(a * b);
    case '/': return real(a / b);
    default: return compare(parser, operation, (a < b), a == b, (a > b));
    }
}

static Constant apply(Parser *parser, int operation, Constant left, Constant right) {
    if (left.kind != PTX_INTEGER || right.kind != PTX_INTEGER)
        return apply_to_reals(parser, operation, constant_as_double(left), constant_as_double(right));
    uint64_t a = left.bits, b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    if ((operation == '/' || operation == '%') && !b) parser_fail(parser, "division by zero");
    switch (operation) {
    case '+': return integer(a + b, is_unsigned);
    case '-': return integer(a - b, is_unsigned);
    case '*': return integer(a * b, is_unsigned);
    case '/':
        if (is_unsigned) return integer(a / b, true);
        return integer((int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b), false);
    case '%': return integer(a % b, true);
    case '&': return integer(a & b, true);
    case '|': return integer(a | b, true);
    case '^': return integer(a ^ b, true);
    case TOKEN_AND: return integer(a && b, false);
    case TOKEN_OR: return integer(a || b, false);
    case TOKEN_SHIFT_LEFT: return integer(a << b % 64, left.is_unsigned);
    case TOKEN_SHIFT_RIGHT:
        return integer(left.is_unsigned ? a >> b % 64 : (uint64_t)((int64_t)a >> b % 64), left.is_unsigned);
    default: {
        bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
        return compare(parser, operation, less, a == b, !less && a != b);
    }
    }
}

// binary := unary (operator unary)*, with C's precedence
static Constant parse_binary(Parser *parser, int looser) {
    Constant left = parse_unary(parser);
    while (precedence(parser->token.kind) > looser) {
        int operation = parser_advance(parser).kind;
        left = apply(parser, operation, left, parse_binary(parser, precedence(operation)));
    }
    return left;
}

// constant := binary ('?' constant ':' constant)?
Constant parse_constant(Parser *parser) {
    Constant condition = parse_binary(parser, 0);
    if (!parser_accept(parser, '?')) return condition;
    parser_nest(parser);
    Constant if_true = parse_constant(parser);
    parser_expect(parser, ':');
    Constant if_false = parse_constant(parser);
    parser->nesting--;
    Constant chosen = integer_bits(parser, condition) ? if_true : if_false;
    chosen.is_unsigned = if_true.is_unsigned || if_false.is_unsigned;
    return chosen;
}

uint64_t parse_integer(Parser *parser) { return integer_bits(parser, parse_constant(parser)); }

uint64_t parse_offset(Parser *parser) {
    return parser->token.kind == '+' || parser->token.kind == '-' ? parse_integer(parser) : 0;
}

uint32_t parse_literal(Parser *parser) {
    if (parser->token.kind != TOKEN_NUMBER) parser_expected(parser, "a whole number");
    uint64_t value = integer_bits(parser, number_value(parser));
    if (value > UINT32_MAX) parser_fail(parser, "this number does not fit in 32 bits");
    parser_advance(parser);
    return value;
}

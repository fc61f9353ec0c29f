// Errors, limits and small steps that every rule uses.
#include "ptx/parser.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_QUOTE = 60 };

void parser_fail_at(Parser *parser, uint32_t line, const char *format, ...) {
    char cause[sizeof parser->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(parser->error, "%s:%u: %s", parser->module->name, line, cause);
    longjmp(parser->failed, 1);
}

void parser_expected(Parser *parser, const char *what) {
    Token found = parser->token;
    if (found.kind == TOKEN_END) parser_fail(parser, "expected %s, but the text ends", what);
    if (found.kind == TOKEN_UNCLOSED)
        parser_fail(parser, "this %s is never closed", found.text[0] == '"' ? "string" : "comment");
    if (found.kind == TOKEN_STRAY)
        parser_fail(parser, "expected %s, found the byte 0x%02x", what, (unsigned char)found.text[0]);
    if (found.kind == TOKEN_STRING) parser_fail(parser, "expected %s, found a string", what);
    parser_fail(parser, "expected %s, found '%.*s'", what, (int)MIN(found.length, LONGEST_QUOTE), found.text);
}

Token parser_peek(const Parser *parser) {
    Lexer ahead = parser->lexer;
    return lexer_next(&ahead);
}

void parser_expect(Parser *parser, char punctuation) {
    if (!parser_accept(parser, punctuation)) parser_expected(parser, (char[]){'\'', punctuation, '\'', 0});
}

void parser_nest(Parser *parser) {
    if (++parser->nesting > PTX_MAX_NESTING) parser_fail(parser, "nested more than %d deep", PTX_MAX_NESTING);
}

void parser_count_item(Parser *parser) {
    if (++parser->item_count > PTX_MAX_ITEMS)
        parser_fail(parser, "more than %d instructions, operands and names", PTX_MAX_ITEMS);
}

static void skip_token_before(Parser *parser, const char *closer) {
    TokenKind kind = parser->token.kind;
    if (kind == TOKEN_END || kind == TOKEN_UNCLOSED || kind == TOKEN_STRAY) parser_expected(parser, closer);
    parser_advance(parser);
}

void parser_skip_braces(Parser *parser) {
    parser_expect(parser, '{');
    while (!parser_accept(parser, '}')) skip_token_before(parser, "'}'");
}

void parser_skip_statement(Parser *parser) {
    while (!parser_accept(parser, ';')) skip_token_before(parser, "';'");
}

// PTX text as tokens, which are slices of the text.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Punctuation of one character is its own kind.
typedef enum {
    TOKEN_END,
    TOKEN_WORD = 128, // with its dotted parts: ld.shared::cta.f32, %tid.x
    TOKEN_DIRECTIVE,  // .reg
    TOKEN_NUMBER,
    TOKEN_STRING, // with its quotes
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_UNCLOSED, // a string or comment
    TOKEN_STRAY,    // a byte that PTX has no use for
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    uint32_t length, line;
} Token;

typedef struct {
    const char *next, *end; // *end is NUL
    uint32_t line;
} Lexer;

Lexer lexer_start(const char *text, size_t length);
Token lexer_next(Lexer *lexer);

static inline bool token_is(Token token, const char *spelling) {
    return token.length == strlen(spelling) && !memcmp(token.text, spelling, token.length);
}

// WARP_SZ is a constant.
static inline bool token_is_name(Token token) { return token.kind == TOKEN_WORD && !token_is(token, "WARP_SZ"); }

// Unlike isdigit, this is the same in every locale.
static inline bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

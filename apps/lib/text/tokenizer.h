/* UTF-8 to tokens in two passes: fold each character as the rule says, then find the gaps. */
#pragma once

#include "apps/lib/text/characters.h"
#include "harness/util/memory.h"
#include "harness/util/simd.h"

typedef struct {
    uint32_t start, end;
} Token;

/* Token i is text[items[i].start] to text[items[i].end], and 64 readable bytes follow each. */
typedef struct {
    const char *text;
    const Token *items;
    size_t count;
} Tokens;

/* One thread uses a tokenizer at a time. */
typedef struct Tokenizer Tokenizer;

/* The maximum `size` for tokenizer_split_text. */
constexpr size_t TOKENIZER_MAX_BYTES = (size_t)2 << 30;

/* `level` is simd_get_level(), or lower in tests. */
Tokenizer *tokenizer_create(TokenRule rule, SimdLevel level) NEVER_NULL;
void tokenizer_free(Tokenizer *tokenizer);

/* Returns `size`, or the offset of the first byte that is not UTF-8 and then no tokens. The tokens are
 * valid until the next call. */
size_t tokenizer_split_text(Tokenizer *tokenizer, const char *text, size_t size, Tokens *tokens);

/* The first offset at which the text can be cut without changing a token, or `size` if there is none. The
 * text may start and end inside a character. */
size_t tokenizer_find_split_point(const Tokenizer *tokenizer, const char *text, size_t size);

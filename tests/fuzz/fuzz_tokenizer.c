/* Every vector level gives the portable code's tokens, and so does cutting the text where that is allowed. */
#include "apps/lib/text/tokenizer.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <utf8proc.h>

static Tokenizer *get_tokenizer(TokenRule rule, SimdLevel level) {
    static Tokenizer *tokenizers[TOKENS_SKLEARN + 1][SIMD_AVX512 + 1];
    if (!tokenizers[rule][level])
        tokenizers[rule][level] = tokenizer_create(rule, level);
    return tokenizers[rule][level];
}

static size_t measure_valid_prefix(const uint8_t *data, size_t size) {
    size_t at = 0;
    utf8proc_int32_t code;
    for (utf8proc_ssize_t step;
         (step = utf8proc_iterate(data + at, (utf8proc_ssize_t)(size - at), &code)) > 0;)
        at += (size_t)step;
    return at;
}

static void append_tokens(Tokenizer *tokenizer, const char *text, size_t size, Bytes *list) {
    Tokens tokens;
    REQUIRE(tokenizer_split_text(tokenizer, text, size, &tokens) == size);
    for (const Token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        REQUIRE(token->start < token->end);
        bytes_append(list, tokens.text + token->start, token->end - token->start);
        PUSH(list, '\0');
    }
}

static void check_level(Tokenizer *tokenizer, const char *text, size_t size, size_t cut,
                        const Bytes *expected) {
    Bytes actual = {};
    append_tokens(tokenizer, text, cut, &actual);
    append_tokens(tokenizer, text + cut, size - cut, &actual);
    REQUIRE(actual.count == expected->count &&
            (!actual.count || memcmp(actual.items, expected->items, actual.count) == 0));
    free(actual.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    size_t valid = measure_valid_prefix(data, size);
    for (TokenRule rule = TOKENS_WORDS; rule <= TOKENS_SKLEARN; rule++) {
        Bytes expected = {};
        append_tokens(get_tokenizer(rule, SIMD_PORTABLE), text, valid, &expected);
        for (SimdLevel level = SIMD_PORTABLE; level <= simd_get_level(); level++) {
            Tokenizer *tokenizer = get_tokenizer(rule, level);
            size_t half = valid / 2,
                   cut = half + tokenizer_find_split_point(tokenizer, text + half, valid - half);
            REQUIRE(valid == size || tokenizer_split_text(tokenizer, text, size, &(Tokens){}) == valid);
            check_level(tokenizer, text, valid, level == simd_get_level() ? valid : cut, &expected);
        }
        free(expected.items);
    }
    return 0;
}

/* Character folding under a token rule. The only other difference between rules is the minimum token
 * length. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    /* Lower case. Spaces and controls split tokens; punctuation, symbols and format characters are
     * removed. */
    TOKENS_WORDS,
    /* scikit-learn's: lower case, then runs of two or more letters, numbers and underscores. */
    TOKENS_SKLEARN,
} TokenRule;

/* A character's folded form: up to four bytes, first byte lowest, filled up with FOLD_NOTHING. */
typedef uint32_t Fold;
enum { FOLD_GAP = 0, FOLD_NOTHING = 0xff };
enum { CAPITAL_SIGMA = 0x3a3 };

static inline size_t fold_get_size(Fold fold) {
    return (size_t)(63 - __builtin_clzll((uint64_t)~fold << 8 | 1)) / 8;
}

/* Capital sigma gets its medial form here, and its true one from fold_sigma. */
Fold fold_character(TokenRule rule, int32_t code);
/* Folds the capital sigma at text[at], which is final after a cased letter and before none. */
Fold fold_sigma(const char *text, size_t at, size_t size);
/* Whether text may be cut before this character: it splits tokens, and hides all before it from a sigma. */
bool character_is_split_point(TokenRule rule, int32_t code);

/* The size of the UTF-8 character at `text`, or 0 if the `left` bytes there do not start with one. */
size_t character_decode(const char *text, size_t left, int32_t *code);

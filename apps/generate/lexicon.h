/* The words of an English-like language, by frequency rank, independent of the seed. Integer arithmetic
 * only, so that every machine generates the same words. */
#pragma once

#include "harness/util/memory.h"
#include "harness/util/random.h"

/* Short enough to copy whole, whatever its length. */
typedef struct {
    char text[31];
    uint8_t length;
} Word;

typedef enum {
    ROLE_CONTENT,
    ROLE_DETERMINER,
    ROLE_PREPOSITION,
    ROLE_PRONOUN,
    ROLE_AUXILIARY,
    ROLE_CONJUNCTION,
    ROLE_ADVERB,
    ROLE_COUNT
} Role;

typedef struct Lexicon Lexicon;

/* Release it with free(). */
Lexicon *lexicon_create(void) NEVER_NULL;

/* Each function below turns 64 random `bits` into a choice. */

/* A rank without an upper end: Zipf's law, then a steeper tail that gives Heaps' law. */
uint64_t lexicon_sample_rank(const Lexicon *lexicon, uint64_t bits);
/* The role of the word that follows one of this role. */
Role lexicon_sample_next_role(const Lexicon *lexicon, Role role, uint64_t bits);
const Word *lexicon_sample_function_word(const Lexicon *lexicon, Role role, uint64_t bits);

/* These write a content word of at most LEXICON_MAX_BYTES at `out`, and return its end. */
enum { LEXICON_MAX_BYTES = 2 * sizeof(Word) };
char *lexicon_write_stem(const Lexicon *lexicon, uint64_t rank, char *out);
char *lexicon_write_inflected(const Lexicon *lexicon, uint64_t rank, uint64_t bits, char *out);

/* A stream of words with a little grammar, phrases that recur, and a topic. */
#pragma once

#include "apps/generate/lexicon.h"

enum { TOPIC_WORDS = 48 };

typedef struct {
    const Lexicon *lexicon;
    Random random;
    Random phrase; /* replays a stock phrase while phrase_left lasts */
    unsigned phrase_left;
    Role role; /* of the last word */
    uint16_t topic[TOPIC_WORDS];
} Prose;

/* The seed decides the topic and all that follows. */
Prose prose_create(const Lexicon *lexicon, uint64_t seed);

/* Writes one word, without white space, in at most 2 * LEXICON_MAX_BYTES bytes. Returns its end. */
char *prose_write_word(Prose *prose, char *out);

/* Whether a sentence or clause could end after the last word. */
static inline bool prose_is_at_clause_end(const Prose *prose) {
    return prose->role == ROLE_CONTENT && !prose->phrase_left;
}

/* Only ASCII letters change. */
static inline void capitalize_letter(char *letter) {
    if (*letter >= 'a' && *letter <= 'z')
        *letter -= 'a' - 'A';
}

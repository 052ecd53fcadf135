#include "apps/generate/prose.h"

#include "apps/generate/sink.h"

#include <string.h>

/* Topics are made of common words, so that they show among a corpus's thousand most frequent terms. */
enum { TOPIC_RANKS = 700 };

/* Out of 256. */
enum { PHRASE_CHANCE = 64, TOPIC_CHANCE = 80, NUMBER_CHANCE = 3, COMPOUND_CHANCE = 1 };

Prose prose_create(const Lexicon *lexicon, uint64_t seed) {
    Prose prose = {.lexicon = lexicon, .random = {seed}, .role = ROLE_CONJUNCTION};
    for (size_t i = 0; i < TOPIC_WORDS; i++)
        prose.topic[i] = (uint16_t)random_generate_below(&prose.random, TOPIC_RANKS);
    return prose;
}

static char *write_content(const Prose *prose, Random *source, uint64_t bits, char *out) {
    const Lexicon *lexicon = prose->lexicon;
    uint64_t kind = bits & 0xff, ending = bits >> 8, choice = random_generate(source);
    if (source == &prose->phrase || kind >= TOPIC_CHANCE + NUMBER_CHANCE + COMPOUND_CHANCE)
        return lexicon_write_inflected(lexicon, lexicon_sample_rank(lexicon, choice), ending, out);
    if (kind < TOPIC_CHANCE) {
        /* The product of two uniform draws favours the first topic words. */
        uint64_t index = (choice & 0xffff) * (choice >> 48) * TOPIC_WORDS >> 32;
        return lexicon_write_inflected(lexicon, prose->topic[index], ending, out);
    }
    if (kind < TOPIC_CHANCE + NUMBER_CHANCE)
        return write_decimal(
            out, (int64_t)(ending % 4 ? 1 + choice % (4u << ending % 9) : 1700 + choice % 320), 0);
    out = lexicon_write_stem(lexicon, lexicon_sample_rank(lexicon, choice), out);
    *out++ = '-';
    return lexicon_write_stem(lexicon, (ending & 0xff) * 2, out);
}

char *prose_write_word(Prose *prose, char *out) {
    uint64_t bits = random_generate(&prose->random);
    if (!prose->phrase_left && bits >> 56 < PHRASE_CHANCE) {
        /* A phrase is a seed, and seeds recur as words do. */
        uint64_t phrase = lexicon_sample_rank(prose->lexicon, random_generate(&prose->random));
        prose->phrase.state = phrase * ROLE_COUNT + prose->role;
        prose->phrase_left = 2 + phrase % 3;
    }
    Random *source = &prose->random;
    if (prose->phrase_left) {
        prose->phrase_left--;
        source = &prose->phrase;
        bits = random_generate(source);
    }
    prose->role = lexicon_sample_next_role(prose->lexicon, prose->role, bits);
    if (prose->role == ROLE_CONTENT)
        return write_content(prose, source, bits >> 16, out);
    const Word *word = lexicon_sample_function_word(prose->lexicon, prose->role, bits >> 16);
    memcpy(out, word, sizeof *word);
    return out + word->length;
}

#include "apps/tfidf/scores.h"

#include "apps/lib/io/fields.h"

/* Most rows share a few scores, so formatted scores are kept in a small direct-mapped cache. */
typedef struct {
    uint64_t count, frequency;
    size_t size;
    char text[FIELD_NUMBER_BYTES + 8];
} Score;

enum { PREFETCH_DISTANCE = 16, SCORE_BITS = 11, SHORT_NAME = 64 };

static const Score *get_cached_score(Score *cache, uint64_t count, uint64_t frequency, size_t documents) {
    Score *score = &cache[(count << 32 ^ frequency) * 0x9e3779b97f4a7c15 >> (64 - SCORE_BITS)];
    if (score->count != count || score->frequency != frequency) {
        *score = (Score){count, frequency, .text = "\t"};
        char *end = field_write_decimal(score->text + 1, scores_compute_tfidf(count, frequency, documents));
        *end++ = '\n';
        score->size = (size_t)(end - score->text);
    }
    return score;
}

static void format_document_name(const Corpus *corpus, size_t document, Bytes *name) {
    const char *text = corpus->items[document].name;
    name->count = 0;
    RESERVE(name, strlen(text) * FIELD_MAX_EXPANSION + SHORT_NAME);
    name->count = (size_t)(field_write_text(name->items, text, strlen(text)) - name->items);
    PUSH(name, '\t');
}

Bytes scores_format_rows(const Corpus *corpus, const ScoreRow *rows, size_t count, const TermTable *terms) {
    Bytes text = {}, name = {};
    Score *cache = memory_allocate((size_t)1 << SCORE_BITS, sizeof *cache);
    RESERVE_PAGES(&text, count * (SHORT_NAME + sizeof(Term)));
    for (size_t i = 0; i < count; i++) {
        const ScoreRow *row = &rows[i];
        __builtin_prefetch(&terms->items[row[i + PREFETCH_DISTANCE < count ? PREFETCH_DISTANCE : 0].term]);
        term_prefetch_bytes(
            &terms->items[row[i + PREFETCH_DISTANCE < count ? PREFETCH_DISTANCE / 2 : 0].term]);
        if (!i || row->document != row[-1].document)
            format_document_name(corpus, row->document, &name);
        const Term *term = &terms->items[row->term];
        const Score *score = get_cached_score(cache, row->count, term->count, corpus->count);
        RESERVE_PAGES(&text, name.count + term_get_size(term) + SHORT_NAME + sizeof score->text);
        char *out =
            term_copy(bytes_copy_padded(text.items + text.count, name.items, name.count, SHORT_NAME), term);
        memcpy(out, score->text, sizeof score->text);
        text.count = (size_t)(out - text.items) + score->size;
    }
    free(cache);
    free(name.items);
    return text;
}

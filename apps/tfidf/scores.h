/* TF-IDF's rows, and their text. */
#pragma once

#include "apps/lib/hashing/term_table.h"
#include "apps/lib/text/corpus.h"

#include <math.h>

/* The score of a term that occurs `count` times in a document, and in `frequency` of all documents. */
static inline double scores_compute_tfidf(uint64_t count, uint64_t frequency, size_t document_count) {
    return (double)count * (log((double)document_count / (double)frequency) + 1);
}

typedef struct {
    uint32_t document, term;
    uint64_t count;
} ScoreRow;

/* `terms` holds the rows' terms, each with its document frequency as its count. */
Bytes scores_format_rows(const Corpus *corpus, const ScoreRow *rows, size_t count, const TermTable *terms);

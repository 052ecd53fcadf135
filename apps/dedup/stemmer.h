/* The Porter stemmer, with a stop list. */
#pragma once

#include "apps/lib/hashing/term_table.h"

/* One thread uses a stemmer at a time. */
typedef struct {
    const TermTable *stopwords;
    struct sb_stemmer *porter;
} Stemmer;

/* `stopwords` must outlive the stemmer. */
Stemmer stemmer_create(const TermTable *stopwords);
void stemmer_free(Stemmer *stemmer);
/* The stem, which is valid until the next call. It is empty for a word that does not count. */
ByteView stemmer_stem_word(const Stemmer *stemmer, const char *word, size_t size);

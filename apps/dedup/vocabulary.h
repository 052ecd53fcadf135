/* Chooses the columns. Each word has one owner, which stems it, and each stem has one, which totals it. */
#pragma once

#include "apps/dedup/job.h"

typedef struct {
    size_t columns;
    ReceiveBuffer
        words; /* the words of the top stems, as packed key counts whose counts are their columns plus one */
    size_t bytes;
} Vocabulary;

/* Collective. Takes one table of counted words from each thread. Enters the phases "shuffle", "stem" and
 * "top". Release the result's `words`. */
Vocabulary vocabulary_select_columns(const DedupJob *job, const TermTable *words);

/* A new array with each word's column plus one, or 0 if it has none. */
uint32_t *vocabulary_map_to_columns(const Vocabulary *vocabulary, const TermTable *words) NEVER_NULL;

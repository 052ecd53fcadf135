/* The n-grams of one worker's partition. */
#pragma once

#include "apps/lib/text/scanner.h"

/* The maximum words in one partition, since their indexes have 32 bits. Tests lower it. */
extern size_t ngrams_max_words;

/* Counts the n-grams that start in `ranges`, and packs them in byte order with a space between words.
 * Reads on past a range that ends inside its document, so that no n-gram is lost. `run` is empty after a
 * failure. */
[[nodiscard]] Status ngrams_count(Scanner *scanner, const DocumentRanges *ranges, size_t n, KeyCountRun *run);

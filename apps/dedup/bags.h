/* The word counts of each document, kept until the columns are selected. */
#pragma once

#include "apps/lib/text/scanner.h"

/* A word may have several entries in one bag. */
typedef struct {
    uint32_t word, count;
} BagEntry;

typedef struct {
    size_t document, start, end; /* the last two are positions in `entries` */
} BagExtent;

/* The words of some ranges, by their ids in a table. Starts as {}. */
typedef struct {
    VECTOR(BagExtent) ranges;
    VECTOR(BagEntry) entries;
} Bags;

/* Adds a bag for each range, and counts its words in `words` too. */
[[nodiscard]] Status bags_read(Bags *bags, Scanner *scanner, const DocumentRanges *ranges, TermTable *words);
void bags_free(Bags *bags);

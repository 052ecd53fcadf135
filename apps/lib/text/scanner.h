/* Reads ranges of a corpus as tokens or as term counts. One scanner serves one thread. */
#pragma once

#include "apps/lib/hashing/term_table.h"
#include "apps/lib/text/corpus.h"
#include "apps/lib/text/read_ahead.h"
#include "apps/lib/text/tokenizer.h"

/* A preloaded range of a document, and its offset in Scanner.preloaded. */
typedef struct {
    DocumentRange range;
    size_t offset;
} Preload;

typedef struct {
    const Corpus *corpus;
    Tokenizer *tokenizer;
    size_t block_bytes;        /* about how much is read at once; may be changed */
    size_t max_unbroken_bytes; /* the longest text without a cut; tests lower it */
    bool metered;
    Bytes raw, decoded, preloaded;
    VECTOR(Preload) preloads;
    VECTOR(uint32_t) ids;
    ReadAhead ahead;
} Scanner;

/* `metered` records reads as I/O time, and is for the main thread only. */
Scanner scanner_create(const Corpus *corpus, TokenRule rule, bool metered);
void scanner_free(Scanner *scanner);
/* Reads a small partition in advance, so that I/O does not interrupt counting. Call it at most once, with
 * ranges of ascending documents. Read errors are reported by the later scan. */
void scanner_preload(Scanner *scanner, const DocumentRanges *ranges);

/* These pass `range` to `consume` in ordered batches, each valid until `consume` returns. They fail with
 * STATUS_BAD_INPUT on a file that cannot be read or is not in its encoding. */
[[nodiscard]] Status scanner_read_tokens(Scanner *scanner, DocumentRange range,
                                         void (*consume)(void *context, const Tokens *tokens), void *context);
/* Counts each token in `table`, and passes the ids to `consume` unless that is nullptr. */
[[nodiscard]] Status scanner_read_terms(Scanner *scanner, DocumentRange range, TermTable *table,
                                        void (*consume)(void *context, const uint32_t *ids, size_t count),
                                        void *context);

/* Counts each token of all `ranges` in `table`. */
[[nodiscard]] Status scanner_count_terms(Scanner *scanner, const DocumentRanges *ranges, TermTable *table);

/* Counts each token in `table`, and gives its id in `ids` unless that is nullptr. */
void tokens_count_terms(const Tokens *tokens, TermTable *table, uint32_t *ids);

/* The terms of one range: each id in `ids` occurs counts.items[id] times. Starts as {}. */
typedef struct {
    VECTOR(uint32_t) ids; /* in insertion order */
    VECTOR(uint64_t) counts;
} Bag;

/* Replaces the bag's contents with the range's terms, and counts them in `table` too. */
[[nodiscard]] Status scanner_read_bag(Scanner *scanner, DocumentRange range, TermTable *table, Bag *bag);
void bag_free(Bag *bag);

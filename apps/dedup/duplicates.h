/* Documents with equal stem counts, found by a 128-bit fingerprint: the sum of count * XXH3(stem). A sum
 * depends neither on the order of the words nor on how a document was split among workers. */
#pragma once

#include "apps/dedup/job.h"
#include "apps/dedup/pairs.h"

typedef struct {
    uint64_t low, high; /* both 0 for a document without stems */
    uint64_t document;
} Fingerprint;

typedef VECTOR(Fingerprint) Fingerprints;

/* One bit for each document. */
static inline size_t bitmap_count_words(size_t bit_count) {
    return bit_count / 64 + 1;
}

static inline void bitmap_set_bit(uint64_t *bitmap, size_t index) {
    bitmap[index / 64] |= UINT64_C(1) << index % 64;
}

/* The fingerprints of the bags whose documents are set in the bitmap `selected`. Stems only their words. */
Fingerprints duplicates_hash_bags(const DedupJob *job, const TermTable *words, const Bags *bags,
                                  const uint64_t *selected);

/* Collective. Adds each pair of documents with equal, non-empty stem counts to `pairs` with the score 1,
 * replacing any score that it had. Any rank may pass any `fingerprints` and `pairs`; the fingerprints of one
 * document are summed. Rank r owns the documents from first_documents[r] up to first_documents[r + 1], and
 * ends with the sorted pairs whose first document it owns. */
void duplicates_merge_pairs(MPI_Comm comm, const size_t *first_documents, const Fingerprints *fingerprints,
                            SortItems *pairs);

/* Prefetches small files in batches, so that page cache misses do not serialize on the disk. */
#pragma once

#include "apps/lib/text/corpus.h"

/* Starts as {}. One serves one thread. */
typedef struct {
    size_t next_check, prefetched_end; /* documents */
    long blocks_read;
} ReadAhead;

/* Call it before each document is read. It does nothing while the thread's reads come from the cache. */
void read_ahead_prefetch_documents(ReadAhead *ahead, const Corpus *corpus, size_t document);

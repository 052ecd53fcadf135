/* The documents of a job, and their partitioning among workers. */
#pragma once

#include "apps/lib/collectives/exchange.h"
#include "apps/lib/text/documents.h"
#include "harness/util/memory.h"

/* Collective. `input` is a file, or a directory with all regular files below it. Links to files count;
 * links to directories, broken links, FIFOs and devices do not. `encoding` is an iconv name that must outlive
 * the corpus, or nullptr. All ranks return the same status, and after a failure there is nothing to close. */
[[nodiscard]] Status corpus_open(MPI_Comm comm, const char *input, const char *encoding, Corpus *corpus);
/* Also accepts a zeroed or closed corpus. */
void corpus_close(Corpus *corpus);
/* Returns the document's path as a new string. */
char *corpus_format_path(const Corpus *corpus, size_t document) NEVER_NULL;

/* Bytes of one document. A scanner moves both ends on to the next gap between tokens, so ranges that meet
 * lose and repeat nothing, wherever they are cut. */
typedef struct {
    size_t document;
    uint64_t start, end;
} DocumentRange;

typedef VECTOR(DocumentRange) DocumentRanges;

static inline DocumentRange corpus_get_document_range(const Corpus *corpus, size_t document) {
    return (DocumentRange){document, 0, corpus->items[document].size};
}

/* The whole documents from index `first` up to `end`; free its items. */
DocumentRanges corpus_list_document_ranges(const Corpus *corpus, size_t first, size_t end);

/* One worker's partition of the bytes, in order and without empty ranges; free its items. Documents that
 * need iconv are never split. */
DocumentRanges corpus_get_partition(const Corpus *corpus, int worker, int workers);
/* For jobs on whole documents: worker w takes those from this index up to worker w + 1's. Even in bytes. */
size_t corpus_find_first_document(const Corpus *corpus, int worker, int workers);

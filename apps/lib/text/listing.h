/* Finds the files of a corpus. */
#pragma once

#include "apps/lib/collectives/exchange.h"
#include "apps/lib/text/documents.h"

/* Collective. Fills in the corpus's prefix, and its documents without their sizes. All ranks return the same
 * status. Close the corpus even after a failure. */
[[nodiscard]] Status corpus_list_documents(MPI_Comm comm, const char *input, Corpus *corpus);

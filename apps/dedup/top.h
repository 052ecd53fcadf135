/* The most frequent terms of all workers. Only candidates are exchanged. */
#pragma once

#include "apps/lib/collectives/worker_group.h"
#include "apps/lib/hashing/term_table.h"

/* Collective. Takes one table from each thread, and no term is in two workers' tables. Gives every rank
 * the first `requested_count` terms by count descending and then by bytes; a term's id is its index. A count
 * of 0 never qualifies. */
TermTable top_select_terms(const WorkerGroup *group, const TermTable *tables, size_t requested_count);

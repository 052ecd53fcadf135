/* Counts summed over all workers. Each function is collective, and takes one table from each thread. */
#pragma once

#include "apps/lib/hashing/term_table.h"
#include "apps/lib/sort/ranking.h"

/* Adds each term, with the sum of its counts, to the table of `owned` that its hash selects. Unless
 * `aggregators` (from aggregators_find) is nullptr, terms are summed within each host first. */
void counts_merge_into(const WorkerGroup *group, const TermTable *tables, const uint32_t *aggregators,
                       TermTable *owned);

/* Replaces each term's count with its sum over all tables. Terms and ids stay as they are. */
void counts_sum_globally(const WorkerGroup *group, TermTable *tables);

/* Sums, sorts by count descending and then by bytes, and writes rows of term and count. Frees the tables.
 * Enters the phases "shuffle", "sort" and "write". */
[[nodiscard]] Status counts_write_ranking(const WorkerGroup *group, TermTable *tables, const char *path);

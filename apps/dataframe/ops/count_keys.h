/* value_counts through a table of keys, whose bytes sort as the values do. They are counted as words are. */
#pragma once

#include "apps/dataframe/ops/count_numbers.h"
#include "apps/lib/hashing/term_table.h"

/* The key of a missing string. No UTF-8 starts like this. */
extern const char MISSING_KEY[COLUMN_PADDING];
enum { MISSING_KEY_BYTES = 4 };

void count_keys(CountInput input, TermTable *table);
/* Collective. Adds the other ranks' tables to that of rank 0, and empties them. */
void gather_keys(MPI_Comm group, TermTable *table);
/* Collective. Gives each rank a run of the values of all ranks' tables, and frees the table. */
void list_keys(MPI_Comm group, TermTable *table, const mmf_count_options *options,
               ValueCounts *result_counts);

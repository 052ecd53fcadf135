/* The mpi4py thesis's counter: keys with counts, in byte order, which every rank ends up holding whole. */
#pragma once

#include "apps/lib/sort/key_count.h"

/* Collective. Takes ownership of this rank's run and returns the sum of all ranks' runs, packed; free its
 * items. An MPI_Op cannot merge data of varying size, so this does what mpi4py does for objects: a binomial
 * tree of messages up to rank 0, and then a broadcast. */
Bytes counter_allreduce(MPI_Comm comm, KeyCountRun *local);

/* Orders the counter by count descending, and formats the rows of partition `part` of `parts`. Free its
 * items. */
Bytes counter_format_partition(const Bytes *counter, int part, int parts);

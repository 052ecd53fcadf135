/* A shuffle among neighbour ranks, whose message count is independent of the communicator's size. */
#pragma once

#include "apps/lib/collectives/exchange.h"
#include "harness/util/memory.h"

/* The neighbours of this rank. The relation must be symmetric. */
typedef struct {
    MPI_Comm comm;
    VECTOR(int) ranks;
} Neighborhood;

/* Collective over the neighbourhood. As exchange_shuffle, but to_rank[r] is sent only if r is a neighbour,
 * and so never to the local rank. */
ReceiveBuffer neighborhood_shuffle(const Neighborhood *neighborhood, const ByteView *to_rank);

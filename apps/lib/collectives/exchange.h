/* Data exchange between ranks. Sizes are 64-bit, and large transfers are split into chunks. Every function
 * that takes a communicator is collective unless noted, and must be called from the main thread. */
#pragma once

#include "harness/util/error.h"

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

int exchange_get_rank(MPI_Comm comm); /* not collective */
int exchange_get_size(MPI_Comm comm); /* not collective */

/* A hash of this host's name. Not collective. */
uint64_t exchange_get_host_id(void);

/* The first item of partition `index`, when `total` items are divided into `parts` near-equal
 * partitions. */
static inline uint64_t partition_get_start(uint64_t total, uint64_t index, uint64_t parts) {
    return (uint64_t)((unsigned __int128)total * index / parts);
}

/* While the meter runs, a barrier that is recorded as wait time, so that the next operation excludes load
 * imbalance. */
void exchange_wait_for_all_ranks(MPI_Comm comm);

/* Gives every rank the status and the message of the lowest rank that failed. */
[[nodiscard]] Status exchange_agree_on_status(MPI_Comm comm, Status local);

/* In-place MPI_Allreduce. */
void exchange_reduce(MPI_Comm comm, void *values, size_t count, MPI_Datatype type, MPI_Op operation);
/* Returns a new array of every rank's `local` value. */
uint64_t *exchange_gather_uint64(MPI_Comm comm, uint64_t local);
/* Returns the sum of `local` over lower ranks. `total`, unless nullptr, receives the sum over all
 * ranks. */
uint64_t exchange_compute_offset(MPI_Comm comm, uint64_t local, uint64_t *total);

typedef struct {
    const void *data;
    size_t size;
} ByteView;

/* The bytes received from each rank, concatenated: rank r's are data[starts[r]] to data[starts[r + 1]].
 * EXCHANGE_PADDING readable bytes follow the last. */
typedef struct {
    char *data;
    size_t *starts;
} ReceiveBuffer;

enum { EXCHANGE_PADDING = 64 };

/* Sends to_rank[r] to each rank r. */
ReceiveBuffer exchange_shuffle(MPI_Comm comm, const ByteView *to_rank);
/* The two steps of a shuffle, for callers that allocate the receive buffers. Both arrays have
 * `buffers_per_rank` entries per rank. exchange_buffers fills the memory of `receiving`, and skips the local
 * rank's entries. */
void exchange_sizes(MPI_Comm comm, const uint64_t *sending, uint64_t *receiving, int buffers_per_rank);
void exchange_buffers(MPI_Comm comm, const ByteView *sending, const ByteView *receiving,
                      int buffers_per_rank);
/* Gathers every rank's `local` at `root`. The other ranks get an empty buffer. */
ReceiveBuffer exchange_gather(MPI_Comm comm, int root, ByteView local);
/* Gathers every rank's `local` at all ranks. */
ReceiveBuffer exchange_gather_all(MPI_Comm comm, ByteView local);
/* Allocates sizes[r] bytes for each rank r. Not collective. */
ReceiveBuffer receive_buffer_create(const uint64_t *sizes, int ranks);
void receive_buffer_free(ReceiveBuffer *received);
/* Replaces *data and *size on the other ranks with a new copy of the root's. */
void exchange_broadcast(MPI_Comm comm, int root, char **data, size_t *size);

/* Point-to-point transfers that may run while the rank computes. Starts as {}. Not collective: each send
 * needs a receive of the same size, posted in the same order. */
typedef struct {
    MPI_Request *items;
    size_t count, capacity;
} Transfers;

void transfers_send(Transfers *transfers, MPI_Comm comm, int to, ByteView buffer);
void transfers_receive(Transfers *transfers, MPI_Comm comm, int from, void *data, size_t size);
/* Drives MPI's progress engine; Open MPI has no progress thread. */
void transfers_poll_requests(Transfers *transfers);
/* Waits for all transfers, and empties the set. */
void transfers_finish(Transfers *transfers);
/* transfers_finish, recorded as wait time: for messages whose transfer time is negligible. */
void transfers_finish_as_wait_time(Transfers *transfers);

/* The maximum bytes in one MPI call. Tests lower it, to the same value on all ranks. */
extern size_t exchange_chunk_bytes;

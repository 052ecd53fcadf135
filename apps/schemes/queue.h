/* A locked queue of packed key counts, for any number of threads at each end. */
#pragma once

#include "apps/lib/sort/key_count.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    alignas(64) pthread_mutex_t lock;
    bool batched; /* otherwise each key count takes the lock, on the way in and on the way out */
    Bytes packed;
    size_t read_offset;
    _Atomic uint64_t load; /* all bytes ever put */
} Queue;

Queue *queues_create(size_t count, bool batched) NEVER_NULL;
void queues_free(Queue *queues, size_t count);
/* The queue with the lowest `load`. */
Queue *queues_find_least_loaded(Queue *queues, size_t count);

void queue_push(Queue *queue, ByteView key_counts);
/* Replaces the contents of `key_counts` with the next entry, or with all entries if the queue is batched.
 * Returns false if it was empty. EXCHANGE_PADDING readable bytes follow. */
bool queue_pop(Queue *queue, Bytes *key_counts);

/* Collective; other threads may keep using the queues. `queues` has `queues_per_rank` entries per rank.
 * The contents of each remote rank's queues move to the same queues on that rank. */
void queues_exchange(MPI_Comm comm, Queue *queues, int queues_per_rank);

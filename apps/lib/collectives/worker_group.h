/* Every thread of every rank is one worker, so that one algorithm serves any grid of ranks and threads. */
#pragma once

#include "apps/lib/collectives/exchange.h"

typedef struct {
    MPI_Comm comm;
    int threads; /* the same on every rank */
    int first;   /* thread t of this rank is worker first + t */
    int workers;
} WorkerGroup;

WorkerGroup worker_group_create(MPI_Comm comm, int threads); /* not collective */

/* Runs the statement once for each of this rank's workers, in parallel. */
#define EACH_THREAD(thread, group)                                                                           \
    WORKER_PRAGMA(omp parallel for schedule(static, 1) num_threads((group)->threads))                        \
    for (int thread = 0; thread < (group)->threads; thread++) /* NOLINT(bugprone-macro-parentheses) */
#define WORKER_PRAGMA(directive) _Pragma(#directive)

/* What one worker sends: worker w gets data[starts[w]] to data[starts[w + 1]]. Both arrays are allocated,
 * and EXCHANGE_PADDING readable bytes follow the data. */
typedef struct {
    char *data;
    size_t *starts;
} SendBuffer;

/* What this rank's workers received. */
typedef struct {
    ByteView *buffers_by_sender;
    int threads, workers;
    char **buffers; /* one for each thread, then one for other ranks */
} ShuffleResult;

/* Collective. Takes ownership of one send buffer per thread. Nothing is copied within a rank. */
ShuffleResult worker_group_shuffle(const WorkerGroup *group, SendBuffer *send_buffers);
/* The buffers that `thread` received, one per worker. Each is followed by EXCHANGE_PADDING readable
 * bytes. */
static inline const ByteView *shuffle_result_get_buffers(const ShuffleResult *shuffled, int thread) {
    return shuffled->buffers_by_sender + (size_t)thread * (size_t)shuffled->workers;
}
void shuffle_result_free(ShuffleResult *shuffled);

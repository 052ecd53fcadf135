#include "apps/lib/collectives/worker_group.h"

#include "harness/util/huge_pages.h"

#include <string.h>

WorkerGroup worker_group_create(MPI_Comm comm, int threads) {
    return (WorkerGroup){comm, threads, exchange_get_rank(comm) * threads, exchange_get_size(comm) * threads};
}

/* The bytes from worker `from` to this rank's thread t are sizes[from * threads + t]. */
static uint64_t *exchange_buffer_sizes(const WorkerGroup *group, const SendBuffer *send_buffers) {
    size_t threads = (size_t)group->threads, count = threads * (size_t)group->workers;
    uint64_t *sending = memory_allocate(count, sizeof *sending),
             *sizes = memory_allocate(count, sizeof *sizes);
    for (size_t from = 0; from < threads; from++)
        for (size_t to = 0; to < (size_t)group->workers; to++)
            sending[(to / threads * threads + from) * threads + to % threads] =
                send_buffers[from].starts[to + 1] - send_buffers[from].starts[to];
    exchange_sizes(group->comm, sending, sizes, group->threads * group->threads);
    free(sending);
    return sizes;
}

ShuffleResult worker_group_shuffle(const WorkerGroup *group, SendBuffer *send_buffers) {
    size_t threads = (size_t)group->threads, workers = (size_t)group->workers, first = (size_t)group->first;
    ShuffleResult shuffled = {memory_allocate(threads * workers, sizeof(ByteView)), group->threads,
                              group->workers, memory_allocate(threads + 1, sizeof(char *))};
    uint64_t *sizes = exchange_buffer_sizes(group, send_buffers), remote_bytes = 0;
    for (size_t i = 0; i < threads * workers; i++)
        remote_bytes += i / threads - first < threads ? 0 : sizes[i];
    char *destination = shuffled.buffers[threads] = huge_pages_allocate(remote_bytes + EXCHANGE_PADDING, 1);
    memset(destination + remote_bytes, 0, EXCHANGE_PADDING);

    /* One message carries all that a thread has for the threads of one rank. */
    ByteView *sending = memory_allocate(2 * workers, sizeof *sending), *receiving = sending + workers;
    for (size_t peer = 0; peer < workers; peer++) {
        const SendBuffer *send_buffer = &send_buffers[peer % threads];
        const size_t *starts = send_buffer->starts + (peer - peer % threads);
        sending[peer] = (ByteView){send_buffer->data + starts[0], starts[threads] - starts[0]};
        bool local = peer - first < threads;
        receiving[peer].data = local ? sending[peer].data : destination;
        for (size_t thread = 0; thread < threads; thread++) {
            size_t size = sizes[peer * threads + thread];
            shuffled.buffers_by_sender[thread * workers + peer] =
                (ByteView){(const char *)receiving[peer].data + receiving[peer].size, size};
            receiving[peer].size += size;
        }
        destination += local ? 0 : receiving[peer].size;
    }
    exchange_buffers(group->comm, sending, receiving, group->threads);
    for (size_t thread = 0; thread < threads; thread++) {
        const char *data = shuffled.buffers[thread] = send_buffers[thread].data;
        const size_t *starts = send_buffers[thread].starts;
        huge_pages_release(data, data + starts[first]);
        huge_pages_release(data + starts[first + threads], data + starts[workers]);
        free(send_buffers[thread].starts);
    }
    free(sending);
    free(sizes);
    return shuffled;
}

void shuffle_result_free(ShuffleResult *shuffled) {
    for (int i = 0; shuffled->buffers && i <= shuffled->threads; i++)
        free(shuffled->buffers[i]);
    free(shuffled->buffers);
    free(shuffled->buffers_by_sender);
    *shuffled = (ShuffleResult){};
}

#include "apps/schemes/queue.h"

Queue *queues_create(size_t count, bool batched) {
    Queue *queues = huge_pages_allocate(count, sizeof *queues);
    for (size_t i = 0; i < count; i++)
        queues[i] = (Queue){.lock = PTHREAD_MUTEX_INITIALIZER, .batched = batched};
    return queues;
}

void queues_free(Queue *queues, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(queues[i].packed.items);
    free(queues);
}

static uint64_t get_load(Queue *queue) {
    return atomic_load_explicit(&queue->load, memory_order_relaxed);
}

Queue *queues_find_least_loaded(Queue *queues, size_t count) {
    Queue *least_loaded = queues;
    for (Queue *queue = queues + 1; queue < queues + count; queue++)
        if (get_load(queue) < get_load(least_loaded))
            least_loaded = queue;
    return least_loaded;
}

static void append_key_counts(Bytes *key_counts, const char *data, size_t size) {
    RESERVE_PAGES(key_counts, size + EXCHANGE_PADDING);
    memcpy(key_counts->items + key_counts->count, data, size);
    key_counts->count += size;
}

static size_t get_first_entry_size(const char *packed) {
    const char *end = packed;
    key_count_read(&end);
    return (size_t)(end - packed);
}

void queue_push(Queue *queue, ByteView key_counts) {
    for (size_t done = 0, size; done < key_counts.size; done += size) {
        const char *data = (const char *)key_counts.data + done;
        size = queue->batched ? key_counts.size : get_first_entry_size(data);
        pthread_mutex_lock(&queue->lock);
        append_key_counts(&queue->packed, data, size);
        atomic_store_explicit(&queue->load, get_load(queue) + size, memory_order_relaxed);
        pthread_mutex_unlock(&queue->lock);
    }
}

/* Call it with the lock held. */
static void dequeue_bytes(Queue *queue, size_t size, Bytes *key_counts) {
    append_key_counts(key_counts, queue->packed.items + queue->read_offset, size);
    queue->read_offset += size;
    if (queue->read_offset == queue->packed.count)
        queue->read_offset = queue->packed.count = 0;
}

bool queue_pop(Queue *queue, Bytes *key_counts) {
    key_counts->count = 0;
    pthread_mutex_lock(&queue->lock);
    if (queue->batched) {
        Bytes spare = *key_counts;
        *key_counts = queue->packed;
        queue->packed = spare;
    } else if (queue->packed.count) {
        dequeue_bytes(queue, get_first_entry_size(queue->packed.items + queue->read_offset), key_counts);
    }
    pthread_mutex_unlock(&queue->lock);
    return key_counts->count > 0;
}

/* Moves the queue's contents to the end of `key_counts`. */
static void drain_queue(Queue *queue, Bytes *key_counts) {
    pthread_mutex_lock(&queue->lock);
    if (queue->packed.count)
        dequeue_bytes(queue, queue->packed.count - queue->read_offset, key_counts);
    pthread_mutex_unlock(&queue->lock);
}

/* The queues' contents contiguously, with the size of each. */
typedef struct {
    Bytes packed;
    uint64_t *sizes;
} QueueContents;

static uint64_t reduce_max(MPI_Comm comm, uint64_t local) {
    exchange_reduce(comm, &local, 1, MPI_UINT64_T, MPI_MAX);
    return local;
}

static ByteView *split_by_rank(const QueueContents *contents, int ranks, int queues_per_rank) {
    ByteView *buffers = memory_allocate((size_t)ranks, sizeof *buffers);
    const uint64_t *size = contents->sizes;
    const char *data = contents->packed.items;
    for (ByteView *buffer = buffers; buffer < buffers + ranks; data += buffer++->size) {
        buffer->data = data;
        for (int i = 0; i < queues_per_rank; i++)
            buffer->size += *size++;
    }
    return buffers;
}

static void exchange_contents(MPI_Comm comm, const QueueContents *out, QueueContents *in,
                              int queues_per_rank) {
    int ranks = exchange_get_size(comm);
    ByteView *sending = split_by_rank(out, ranks, queues_per_rank),
             *receiving = split_by_rank(in, ranks, queues_per_rank);
    exchange_buffers(comm, sending, receiving, 1);
    free(sending);
    free(receiving);
}

void queues_exchange(MPI_Comm comm, Queue *queues, int queues_per_rank) {
    size_t own = (size_t)queues_per_rank, count = (size_t)exchange_get_size(comm) * own,
           rank = (size_t)exchange_get_rank(comm);
    QueueContents out = {.sizes = memory_allocate(count, sizeof(uint64_t))},
                  in = {.sizes = memory_allocate(count, sizeof(uint64_t))};
    RESERVE_PAGES(&out.packed, 1);
    for (size_t i = 0; i < count; i++) {
        size_t start = out.packed.count;
        if (i / own != rank)
            drain_queue(&queues[i], &out.packed);
        out.sizes[i] = out.packed.count - start;
    }
    if (reduce_max(comm, out.packed.count)) {
        exchange_sizes(comm, out.sizes, in.sizes, queues_per_rank);
        for (size_t i = 0; i < count; i++)
            in.packed.count += in.sizes[i];
        in.packed.items = huge_pages_allocate(in.packed.count + EXCHANGE_PADDING, 1);
        exchange_contents(comm, &out, &in, queues_per_rank);
        for (size_t i = 0, start = 0; i < count; start += in.sizes[i++])
            queue_push(&queues[rank * own + i % own], (ByteView){in.packed.items + start, in.sizes[i]});
    }
    free(out.packed.items);
    free(out.sizes);
    free(in.packed.items);
    free(in.sizes);
}

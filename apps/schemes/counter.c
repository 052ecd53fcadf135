#include "apps/schemes/counter.h"

#include "apps/lib/io/fields.h"
#include "apps/lib/sort/merge.h"
#include "apps/lib/sort/radix_sort.h"

static void send_counter(MPI_Comm comm, int to, const Bytes *counter) {
    Transfers transfers = {};
    transfers_send(&transfers, comm, to, (ByteView){&counter->count, sizeof counter->count});
    transfers_send(&transfers, comm, to, (ByteView){counter->items, counter->count});
    transfers_finish(&transfers);
}

static Bytes receive_counter(MPI_Comm comm, int from) {
    Transfers transfers = {};
    Bytes counter = {};
    size_t size = 0;
    transfers_receive(&transfers, comm, from, &size, sizeof size);
    transfers_finish_as_wait_time(&transfers);
    RESERVE_PAGES(&counter, size + EXCHANGE_PADDING);
    counter.count = size;
    transfers_receive(&transfers, comm, from, counter.items, size);
    transfers_finish(&transfers);
    return counter;
}

static Bytes release_packed_bytes(KeyCountRun *run) {
    Bytes packed = run->packed;
    free(run->marks.items);
    *run = (KeyCountRun){};
    return packed;
}

static Bytes add_counters(const Bytes *local, const Bytes *remote) {
    ByteView both[] = {{local->items, local->count}, {remote->items, remote->count}};
    Merge merge = merge_begin(&(ShuffleResult){.buffers_by_sender = both, .threads = 1, .workers = 2}, 0);
    KeyCountRun sum = {};
    RESERVE_PAGES(&sum.packed, merge.bytes + 2 * (size_t)EXCHANGE_PADDING);
    KeyCount batch[256];
    for (size_t count; (count = merge_read_next(&merge, batch, COUNT_OF(batch)));)
        for (const KeyCount *key_count = batch; key_count < batch + count; key_count++)
            bytes_copy_padded(key_count_run_add(&sum, key_count->size, key_count->count), key_count->key,
                              key_count->size, 32);
    merge_end(&merge);
    return release_packed_bytes(&sum);
}

Bytes counter_allreduce(MPI_Comm comm, KeyCountRun *local) {
    int rank = exchange_get_rank(comm), ranks = exchange_get_size(comm);
    Bytes counter = release_packed_bytes(local);
    for (int distance = 1; distance < ranks; distance *= 2) {
        if (rank & distance) {
            send_counter(comm, rank - distance, &counter);
            break;
        }
        if (rank + distance < ranks) {
            Bytes remote = receive_counter(comm, rank + distance);
            Bytes sum = add_counters(&counter, &remote);
            free(remote.items);
            free(counter.items);
            counter = sum;
        }
    }
    if (rank != 0)
        free(counter.items);
    Bytes whole = rank == 0 ? counter : (Bytes){};
    exchange_broadcast(comm, 0, &whole.items, &whole.count);
    return whole;
}

/* Inverted counts, and offsets in the counter. The sort is stable, so equal counts stay in byte order. */
static SortItems sort_by_count(const Bytes *counter) {
    SortItems order = {};
    RESERVE_PAGES(&order, counter->count / 8);
    for (size_t offset = 0; offset < counter->count;) {
        const char *at = counter->items + offset;
        RESERVE_PAGES(&order, 1);
        order.items[order.count++] = (SortItem){~key_count_read(&at).count, offset};
        offset = (size_t)(at - counter->items);
    }
    sort_item_vector(&order);
    return order;
}

Bytes counter_format_partition(const Bytes *counter, int part, int parts) {
    SortItems order = sort_by_count(counter);
    Bytes rows = {};
    RESERVE_PAGES(&rows, 2 * counter->count / (size_t)parts);
    size_t end = partition_get_start(order.count, (uint64_t)part + 1, (uint64_t)parts);
    for (size_t i = partition_get_start(order.count, (uint64_t)part, (uint64_t)parts); i < end; i++) {
        const char *at = counter->items + order.items[i].value;
        KeyCount key_count = key_count_read(&at);
        RESERVE_PAGES(&rows, key_count.size + FIELD_NUMBER_BYTES + 2);
        char *out = mempcpy(rows.items + rows.count, key_count.key, key_count.size);
        *out++ = '\t';
        out = field_write_integer(out, key_count.count);
        *out++ = '\n';
        rows.count = (size_t)(out - rows.items);
    }
    free(order.items);
    return rows;
}

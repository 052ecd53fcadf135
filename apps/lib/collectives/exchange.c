#include "apps/lib/collectives/exchange.h"

#include "harness/meter.h"
#include "harness/util/huge_pages.h"

#include <string.h>
#include <xxhash.h>

enum {
    TRANSFER_TAG = 7701,
    MESSAGE_BYTES = 4096,
    MAX_PENDING_TRANSFERS = 64,
    MAX_PENDING_BYTES = 1 << 20,
    SPARSE_DIVISOR = 4
};
size_t exchange_chunk_bytes = (size_t)1 << 30;

int exchange_get_rank(MPI_Comm comm) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int exchange_get_size(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

uint64_t exchange_get_host_id(void) {
    char name[MPI_MAX_PROCESSOR_NAME];
    int size;
    MPI_Get_processor_name(name, &size);
    return XXH3_64bits(name, (size_t)size);
}

static int get_chunk_size(size_t remaining) {
    return (int)(remaining < exchange_chunk_bytes ? remaining : exchange_chunk_bytes);
}

void exchange_wait_for_all_ranks(MPI_Comm comm) {
    if (!meter_running())
        return;
    Activity previous_activity = meter_activity(ACTIVITY_WAITING);
    MPI_Barrier(comm);
    meter_activity(previous_activity);
}

Status exchange_agree_on_status(MPI_Comm comm, Status local) {
    int ranks = exchange_get_size(comm), failed = local ? exchange_get_rank(comm) : ranks;
    exchange_reduce(comm, &failed, 1, MPI_INT, MPI_MIN);
    if (failed == ranks)
        return STATUS_OK;
    char report[MESSAGE_BYTES] = {(char)local};
    memcpy(report + 1, error_get_message(), strnlen(error_get_message(), sizeof report - 2));
    MPI_Bcast(report, sizeof report, MPI_CHAR, failed, comm);
    return FAILURE((Status)report[0], "%s", report + 1);
}

void exchange_reduce(MPI_Comm comm, void *values, size_t count, MPI_Datatype type, MPI_Op operation) {
    if (exchange_get_size(comm) == 1)
        return;
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    size_t width = (size_t)extent, step = exchange_chunk_bytes > width ? exchange_chunk_bytes / width : 1;
    /* The time of a small collective is dominated by waiting for the slowest rank. */
    bool small = count * width <= 256;
    if (!small)
        exchange_wait_for_all_ranks(comm);
    Activity previous_activity = meter_activity(small ? ACTIVITY_WAITING : ACTIVITY_COMMUNICATION);
    for (size_t done = 0; done < count; done += step)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * width,
                      (int)(count - done < step ? count - done : step), type, operation, comm);
    meter_sent((double)(count * width));
    meter_activity(previous_activity);
}

uint64_t *exchange_gather_uint64(MPI_Comm comm, uint64_t local) {
    Activity previous_activity = meter_activity(ACTIVITY_WAITING);
    uint64_t *all = memory_allocate((size_t)exchange_get_size(comm), sizeof *all);
    MPI_Allgather(&local, 1, MPI_UINT64_T, all, 1, MPI_UINT64_T, comm);
    meter_activity(previous_activity);
    return all;
}

uint64_t exchange_compute_offset(MPI_Comm comm, uint64_t local, uint64_t *total) {
    int ranks = exchange_get_size(comm), rank = exchange_get_rank(comm);
    uint64_t *all = exchange_gather_uint64(comm, local), offset = 0, sum = 0;
    for (int r = 0; r < ranks; sum += all[r++])
        if (r == rank)
            offset = sum;
    if (total)
        *total = sum;
    free(all);
    return offset;
}

void transfers_send(Transfers *transfers, MPI_Comm comm, int to, ByteView buffer) {
    Activity previous_activity = meter_activity(ACTIVITY_COMMUNICATION);
    for (size_t done = 0; done < buffer.size; done += exchange_chunk_bytes) {
        RESERVE(transfers, 1);
        MPI_Isend((const char *)buffer.data + done, get_chunk_size(buffer.size - done), MPI_BYTE, to,
                  TRANSFER_TAG, comm, &transfers->items[transfers->count++]);
    }
    meter_sent((double)buffer.size);
    meter_activity(previous_activity);
}

void transfers_receive(Transfers *transfers, MPI_Comm comm, int from, void *data, size_t size) {
    for (size_t done = 0; done < size; done += exchange_chunk_bytes) {
        RESERVE(transfers, 1);
        MPI_Irecv((char *)data + done, get_chunk_size(size - done), MPI_BYTE, from, TRANSFER_TAG, comm,
                  &transfers->items[transfers->count++]);
    }
}

void transfers_poll_requests(Transfers *transfers) {
    Activity previous_activity = meter_activity(ACTIVITY_COMMUNICATION);
    int done;
    if (transfers->count)
        MPI_Testall((int)transfers->count, transfers->items, &done, MPI_STATUSES_IGNORE);
    meter_activity(previous_activity);
}

static void finish_transfers(Transfers *transfers, Activity activity) {
    Activity previous_activity = meter_activity(activity);
    if (transfers->count)
        MPI_Waitall((int)transfers->count, transfers->items, MPI_STATUSES_IGNORE);
    free(transfers->items);
    *transfers = (Transfers){};
    meter_activity(previous_activity);
}

void transfers_finish(Transfers *transfers) {
    finish_transfers(transfers, ACTIVITY_COMMUNICATION);
}

void transfers_finish_as_wait_time(Transfers *transfers) {
    finish_transfers(transfers, ACTIVITY_WAITING);
}

ReceiveBuffer receive_buffer_create(const uint64_t *sizes, int ranks) {
    ReceiveBuffer received = {.starts = memory_allocate((size_t)ranks + 1, sizeof(size_t))};
    for (int r = 0; r < ranks; r++)
        received.starts[r + 1] = received.starts[r] + sizes[r];
    received.data = huge_pages_allocate(received.starts[ranks] + EXCHANGE_PADDING, 1);
    memset(received.data + received.starts[ranks], 0, EXCHANGE_PADDING);
    return received;
}

void exchange_sizes(MPI_Comm comm, const uint64_t *sending, uint64_t *receiving, int buffers_per_rank) {
    exchange_wait_for_all_ranks(comm);
    Activity previous_activity = meter_activity(ACTIVITY_COMMUNICATION);
    MPI_Alltoall(sending, buffers_per_rank, MPI_UINT64_T, receiving, buffers_per_rank, MPI_UINT64_T, comm);
    meter_activity(previous_activity);
}

/* Pairwise exchange, which skips empty buffers and limits the pending transfers so that no receiver is
 * overloaded. Ranks may wait at different steps without deadlock, since all run the steps in order. */
static void exchange_in_steps(MPI_Comm comm, const ByteView *sending, const ByteView *receiving,
                              int buffers_per_rank) {
    int ranks = exchange_get_size(comm), rank = exchange_get_rank(comm);
    Transfers transfers = {};
    size_t bytes = 0;
    for (int step = 1; step < ranks; step++) {
        int from = (rank + ranks - step) % ranks, to = (rank + step) % ranks;
        for (int i = 0; i < buffers_per_rank; i++) {
            ByteView destination = receiving[from * buffers_per_rank + i],
                     buffer = sending[to * buffers_per_rank + i];
            transfers_receive(&transfers, comm, from, (void *)destination.data, destination.size);
            transfers_send(&transfers, comm, to, buffer);
            bytes += destination.size + buffer.size;
        }
        if (transfers.count >= MAX_PENDING_TRANSFERS || bytes >= MAX_PENDING_BYTES) {
            transfers_finish(&transfers);
            bytes = 0;
        }
    }
    transfers_finish(&transfers);
}

/* The MPI_Alltoallv arguments for one buffer per remote rank. */
typedef struct {
    char *base;
    int *counts, *offsets;
} Layout;

/* Returns false if the buffers span more than exchange_chunk_bytes of address space. */
static bool compute_layout(const ByteView *buffers, int stride, int rank, int ranks, Layout *layout) {
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (int r = 0; r < ranks; r++) {
        const ByteView *buffer = &buffers[(size_t)r * (size_t)stride];
        uintptr_t start = (uintptr_t)buffer->data;
        if (r == rank || !buffer->size)
            continue;
        high = start + buffer->size > high ? start + buffer->size : high;
        if (start < low) {
            low = start;
            layout->base = (char *)buffer->data;
        }
    }
    for (int r = 0; r < ranks; r++) {
        const ByteView *buffer = &buffers[(size_t)r * (size_t)stride];
        layout->counts[r] = r == rank ? 0 : (int)buffer->size;
        layout->offsets[r] = layout->counts[r] ? (int)((uintptr_t)buffer->data - low) : 0;
    }
    return high < low || high - low <= exchange_chunk_bytes;
}

/* Uses MPI_Alltoallv, unless a rank's offsets exceed exchange_chunk_bytes or most buffers are empty. */
void exchange_buffers(MPI_Comm comm, const ByteView *sending, const ByteView *receiving,
                      int buffers_per_rank) {
    int ranks = exchange_get_size(comm), rank = exchange_get_rank(comm);
    size_t count = 2 * (size_t)buffers_per_rank, width = (size_t)ranks;
    int *numbers = memory_allocate(2 * count * width, sizeof *numbers);
    Layout *layouts = memory_allocate(count, sizeof *layouts);
    enum { UNREACHABLE, FILLED, KINDS };
    uint64_t found[KINDS] = {};
    for (size_t i = 0; i < count; i++) {
        layouts[i] = (Layout){(char *)&layouts[i], numbers + 2 * i * width, numbers + (2 * i + 1) * width};
        found[UNREACHABLE] += !compute_layout((i % 2 ? receiving : sending) + i / 2, buffers_per_rank, rank,
                                              ranks, &layouts[i]);
    }
    for (size_t i = 0; i < (size_t)buffers_per_rank * width; i++)
        found[FILLED] += sending[i].size > 0;
    Activity previous_activity = meter_activity(ACTIVITY_COMMUNICATION);
    MPI_Allreduce(MPI_IN_PLACE, found, KINDS, MPI_UINT64_T, MPI_SUM, comm);
    bool uses_alltoallv =
        !found[UNREACHABLE] && found[FILLED] * SPARSE_DIVISOR > (size_t)buffers_per_rank * width * width;
    for (const Layout *out = layouts, *in = out + 1; uses_alltoallv && out < layouts + count;
         out += 2, in += 2) {
        MPI_Alltoallv(out->base, out->counts, out->offsets, MPI_BYTE, in->base, in->counts, in->offsets,
                      MPI_BYTE, comm);
        for (int r = 0; r < ranks; r++)
            meter_sent(out->counts[r]);
    }
    if (!uses_alltoallv)
        exchange_in_steps(comm, sending, receiving, buffers_per_rank);
    meter_activity(previous_activity);
    free(layouts);
    free(numbers);
}

ReceiveBuffer exchange_shuffle(MPI_Comm comm, const ByteView *to_rank) {
    int ranks = exchange_get_size(comm), rank = exchange_get_rank(comm);
    uint64_t *sending = memory_allocate(2 * (size_t)ranks, sizeof *sending), *sizes = sending + ranks;
    for (int r = 0; r < ranks; r++)
        sending[r] = to_rank[r].size;
    exchange_sizes(comm, sending, sizes, 1);
    ReceiveBuffer received = receive_buffer_create(sizes, ranks);
    ByteView *destinations = memory_allocate((size_t)ranks, sizeof *destinations);
    for (int r = 0; r < ranks; r++)
        destinations[r] = (ByteView){received.data + received.starts[r], sizes[r]};
    exchange_buffers(comm, to_rank, destinations, 1);
    if (sizes[rank])
        memcpy(received.data + received.starts[rank], to_rank[rank].data, sizes[rank]);
    free(destinations);
    free(sending);
    return received;
}

static void broadcast_in_chunks(MPI_Comm comm, int root, char *data, size_t size) {
    for (size_t done = 0; done < size; done += exchange_chunk_bytes)
        MPI_Bcast(data + done, get_chunk_size(size - done), MPI_BYTE, root, comm);
}

enum { EVERY_RANK = -1 };

static void gather_in_chunks(MPI_Comm comm, int root, ByteView local, const ReceiveBuffer *received) {
    int rank = exchange_get_rank(comm);
    Transfers transfers = {};
    for (int r = 0; r < exchange_get_size(comm); r++) {
        char *destination = received->data + received->starts[r];
        size_t size = received->starts[r + 1] - received->starts[r];
        if (root == EVERY_RANK)
            broadcast_in_chunks(comm, r, destination, size);
        else if (r != root && rank == root)
            transfers_receive(&transfers, comm, r, destination, size);
        else if (r != root && rank == r)
            transfers_send(&transfers, comm, root, local);
    }
    transfers_finish(&transfers);
}

ReceiveBuffer exchange_gather(MPI_Comm comm, int root, ByteView local) {
    int ranks = exchange_get_size(comm), rank = exchange_get_rank(comm);
    bool receives = root == EVERY_RANK || rank == root;
    uint64_t total = 0, *sizes = exchange_gather_uint64(comm, local.size);
    int *counts = memory_allocate(2 * (size_t)ranks, sizeof *counts), *starts = counts + ranks;
    Activity previous_activity = meter_activity(ACTIVITY_COMMUNICATION);
    for (int r = 0; r < ranks; r++) {
        counts[r] = (int)sizes[r];
        starts[r] = (int)total;
        total += sizes[r];
        sizes[r] = receives ? sizes[r] : 0;
    }
    ReceiveBuffer received = receive_buffer_create(sizes, ranks);
    if (receives && local.size)
        memcpy(received.data + received.starts[rank], local.data, local.size);
    if (total > exchange_chunk_bytes)
        gather_in_chunks(comm, root, local, &received);
    else if (root == EVERY_RANK)
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, received.data, counts, starts, MPI_BYTE, comm);
    else
        MPI_Gatherv(receives ? MPI_IN_PLACE : local.data, counts[rank], MPI_BYTE, received.data, counts,
                    starts, MPI_BYTE, root, comm);
    if (root == EVERY_RANK)
        meter_sent((double)local.size * (ranks - 1));
    else if (!receives && total <= exchange_chunk_bytes) /* transfers count their own bytes */
        meter_sent((double)local.size);
    meter_activity(previous_activity);
    free(counts);
    free(sizes);
    return received;
}

ReceiveBuffer exchange_gather_all(MPI_Comm comm, ByteView local) {
    return exchange_gather(comm, EVERY_RANK, local);
}

void receive_buffer_free(ReceiveBuffer *received) {
    free(received->data);
    free(received->starts);
    *received = (ReceiveBuffer){};
}

void exchange_broadcast(MPI_Comm comm, int root, char **data, size_t *size) {
    bool sending = exchange_get_rank(comm) == root;
    uint64_t bytes = sending ? *size : 0;
    Activity previous_activity = meter_activity(ACTIVITY_WAITING);
    MPI_Bcast(&bytes, 1, MPI_UINT64_T, root, comm);
    meter_activity(ACTIVITY_COMMUNICATION);
    if (sending)
        meter_sent((double)bytes * (exchange_get_size(comm) - 1));
    else
        *data = memory_allocate(bytes + EXCHANGE_PADDING, 1);
    *size = bytes;
    broadcast_in_chunks(comm, root, *data, bytes);
    meter_activity(previous_activity);
}

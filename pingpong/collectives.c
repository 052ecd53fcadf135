/* Collective operations, back to back. `bytes` is one rank's block; none of them has a bandwidth. */
#include "harness/message.h"

#include "harness/util/memory.h"

#include <limits.h>
#include <math.h>

typedef struct {
    Message out, in;
    int root; /* of the latest broadcast */
} Buffers;

static Status allocate_buffers(Trial *trial, int send_block_count, int receive_block_count) {
    Buffers *buffers = trial->state = memory_allocate(1, sizeof *buffers);
    TRY(message_allocate_buffer(&buffers->out, trial->bytes * (uint64_t)send_block_count));
    return message_allocate_buffer(&buffers->in, trial->bytes * (uint64_t)receive_block_count);
}

static void free_buffers(Trial *trial) {
    Buffers *buffers = trial->state;
    message_free_buffer(&buffers->out);
    message_free_buffer(&buffers->in);
    free(buffers);
}

static void clear_receive_buffer(Trial *trial) {
    message_clear_buffer(&((Buffers *)trial->state)->in);
}

static uint64_t get_block_seed(int sender, int receiver) {
    return (uint64_t)sender << 32 | (uint64_t)receiver;
}

/* Block i of `out` is for receiver i. */
static void fill_blocks(const Trial *trial, int block_count) {
    AUTO(message_unmap_buffer)
    MessageView out = message_map_buffer(&((Buffers *)trial->state)->out, MESSAGE_READ_WRITE);
    for (int receiver = 0; receiver < block_count; receiver++)
        pattern_fill_block(out.data + (uint64_t)receiver * trial->bytes, trial->bytes,
                           get_block_seed(trial->rank, receiver));
}

static MessageView map_receive_buffer(const Trial *trial) {
    return message_map_buffer(&((Buffers *)trial->state)->in, MESSAGE_READ_ONLY);
}

/* Checks that `in` holds each rank's block for `receiver`, in rank order. */
static Status verify_blocks(const Trial *trial, int receiver) {
    AUTO(message_unmap_buffer) MessageView in = map_receive_buffer(trial);
    for (int sender = 0; sender < trial->ranks; sender++)
        TRY(pattern_verify_block(trial, in.data + (uint64_t)sender * trial->bytes, trial->bytes,
                                 get_block_seed(sender, receiver), sender));
    return STATUS_OK;
}

static Status run_barrier(Trial *trial, uint64_t repetitions) {
    while (repetitions--)
        MPI_Barrier(trial->comm);
    return STATUS_OK;
}

/* A barrier carries no data, so this checks that no rank leaves it before rank 0 enters. Clocks differ
 * between ranks, so rank 0 delays, and probes for the message that the last rank sends on leaving. */
static Status verify_barrier(Trial *trial) {
    int left_early = 0;
    if (trial->rank == 0) {
        double deadline = meter_now() + fmax(4 * bench_median(nullptr), 1e-3);
        while (!left_early && meter_now() < deadline)
            MPI_Iprobe(trial->ranks - 1, 0, trial->comm, &left_early, MPI_STATUS_IGNORE);
    }
    TRY(run_barrier(trial, 1));
    if (trial->rank == trial->ranks - 1)
        MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, trial->comm);
    if (trial->rank == 0)
        MPI_Recv(nullptr, 0, MPI_BYTE, trial->ranks - 1, 0, trial->comm, MPI_STATUS_IGNORE);
    return left_early
               ? FAILURE(STATUS_FAILED, "rank %d left a barrier before rank 0 entered it", trial->ranks - 1)
               : STATUS_OK;
}

static Status setup_bcast(Trial *trial) {
    trial->period = trial->ranks; /* each root has its own tree, and so its own connections */
    TRY(allocate_buffers(trial, 1, 1));
    fill_blocks(trial, 1);
    return STATUS_OK;
}

/* From one root, broadcasts would overlap in a pipeline and seem faster than any one of them is. */
static Status run_bcast(Trial *trial, uint64_t repetitions) {
    Buffers *buffers = trial->state;
    while (repetitions--) {
        buffers->root = (buffers->root + trial->ranks - 1) % trial->ranks;
        const Message *message = buffers->root == trial->rank ? &buffers->out : &buffers->in;
        MPI_Bcast(message->data, (int)trial->bytes, MPI_BYTE, buffers->root, trial->comm);
    }
    return STATUS_OK;
}

static Status verify_bcast(Trial *trial) {
    const Buffers *buffers = trial->state;
    if (buffers->root == trial->rank)
        return STATUS_OK;
    AUTO(message_unmap_buffer) MessageView in = map_receive_buffer(trial);
    return pattern_verify_block(trial, in.data, trial->bytes, get_block_seed(buffers->root, 0),
                                buffers->root);
}

/* Integers, so that the sum is exact in any order. */
static double get_summand(int rank, uint64_t index) {
    return (double)(rank + 1) * (double)(index % 1021 + 1);
}

static Status setup_allreduce(Trial *trial) {
    TRY(allocate_buffers(trial, 1, 1));
    AUTO(message_unmap_buffer)
    MessageView out = message_map_buffer(&((Buffers *)trial->state)->out, MESSAGE_READ_WRITE);
    double *summands = (double *)out.data;
    for (uint64_t i = 0; i < trial->bytes / sizeof *summands; i++)
        summands[i] = get_summand(trial->rank, i);
    return STATUS_OK;
}

static Status run_allreduce(Trial *trial, uint64_t repetitions) {
    const Buffers *buffers = trial->state;
    int count = (int)(trial->bytes / sizeof(double));
    while (repetitions--)
        MPI_Allreduce(buffers->out.data, buffers->in.data, count, MPI_DOUBLE, MPI_SUM, trial->comm);
    return STATUS_OK;
}

static Status verify_allreduce(Trial *trial) {
    AUTO(message_unmap_buffer) MessageView in = map_receive_buffer(trial);
    const double *sums = (const double *)in.data;
    for (uint64_t i = 0; i < trial->bytes / sizeof *sums; i++)
        if (sums[i] != (get_summand(0, i) + get_summand(trial->ranks - 1, i)) * trial->ranks / 2)
            return FAILURE(STATUS_FAILED, "rank %d got a wrong sum at element %zu", trial->rank, (size_t)i);
    return STATUS_OK;
}

static Status setup_allgather(Trial *trial) {
    TRY(allocate_buffers(trial, 1, trial->ranks));
    fill_blocks(trial, 1);
    return STATUS_OK;
}

static Status run_allgather(Trial *trial, uint64_t repetitions) {
    const Buffers *buffers = trial->state;
    int count = (int)trial->bytes;
    while (repetitions--)
        MPI_Allgather(buffers->out.data, count, MPI_BYTE, buffers->in.data, count, MPI_BYTE, trial->comm);
    return STATUS_OK;
}

static Status verify_allgather(Trial *trial) {
    return verify_blocks(trial, 0);
}

static Status setup_alltoall(Trial *trial) {
    TRY(allocate_buffers(trial, trial->ranks, trial->ranks));
    fill_blocks(trial, trial->ranks);
    return STATUS_OK;
}

static Status run_alltoall(Trial *trial, uint64_t repetitions) {
    const Buffers *buffers = trial->state;
    int count = (int)trial->bytes;
    while (repetitions--)
        MPI_Alltoall(buffers->out.data, count, MPI_BYTE, buffers->in.data, count, MPI_BYTE, trial->comm);
    return STATUS_OK;
}

static Status verify_alltoall(Trial *trial) {
    return verify_blocks(trial, trial->rank);
}

const Benchmark barrier_benchmark = {
    .name = "barrier",
    .variant = "c",
    .summary = "MPI_Barrier",
    .version = 1,
    .kind = BENCH_GROUP,
    .flags = BENCH_SIZELESS,
    .sizes = "0",
    .run = run_barrier,
    .verify = verify_barrier,
};

/* Open MPI's collectives add counts in `int`, so the size is limited to INT_MAX. */
#define COLLECTIVE(name_, version_, summary_, sizes_, multiple_, flags_)                                     \
    const Benchmark name_##_benchmark = {.name = #name_,                                                     \
                                         .variant = "c",                                                     \
                                         .summary = (summary_),                                              \
                                         .version = (version_),                                              \
                                         .kind = BENCH_GROUP,                                                \
                                         .flags = (flags_),                                                  \
                                         .sizes = (sizes_),                                                  \
                                         .largest = INT_MAX,                                                 \
                                         .multiple = (multiple_),                                            \
                                         .setup = setup_##name_,                                             \
                                         .run = run_##name_,                                                 \
                                         .invalidate = clear_receive_buffer,                                 \
                                         .verify = verify_##name_,                                           \
                                         .teardown = free_buffers}

COLLECTIVE(bcast, 2, "MPI_Bcast, from each rank in turn", "8:1M", 1, 0);
COLLECTIVE(allreduce, 1, "MPI_Allreduce, summing doubles", "8:1M", sizeof(double), 0);
COLLECTIVE(allgather, 1, "MPI_Allgather of one block from each rank", "8:256K", 1, BENCH_ALL_BLOCKS);
COLLECTIVE(alltoall, 1, "MPI_Alltoall of one block between each two ranks", "8:256K", 1, BENCH_ALL_BLOCKS);

/* Bandwidth with a window of messages in flight. As in osu_bw and osu_bibw, a window's messages share one
 * buffer on each rank. MPI forbids pending receives that overlap, but separate buffers would exceed the
 * caches and give figures that differ from OSU's. All messages hold the same bytes, so their order cannot
 * matter. */
#include "harness/message.h"

enum { WINDOW = 64, DATA_TAG = 1, ACK_TAG };

typedef struct {
    Pair pair;
    MPI_Request receives[WINDOW], sends[WINDOW];
    MPI_Status received[WINDOW];
} Stream;

static void post_receives(Stream *stream, MPI_Comm comm) {
    const Message *in = &stream->pair.in;
    for (int i = 0; i < WINDOW; i++)
        MPI_Irecv(in->data, in->count, in->type, stream->pair.peer, DATA_TAG, comm, &stream->receives[i]);
}

static void finish_receives(Stream *stream) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a loop of 64 requests. */
    MPI_Waitall(WINDOW, stream->receives, stream->received);
}

static void send_window(Stream *stream, MPI_Comm comm) {
    const Message *out = &stream->pair.out;
    for (int i = 0; i < WINDOW; i++)
        MPI_Isend(out->data, out->count, out->type, stream->pair.peer, DATA_TAG, comm, &stream->sends[i]);
    MPI_Waitall(WINDOW, stream->sends, MPI_STATUSES_IGNORE);
}

static Status verify_window(Trial *trial) {
    const Stream *stream = trial->state;
    for (int i = 0; i < WINDOW; i++)
        TRY(message_verify_length(trial, &stream->pair.in, &stream->received[i]));
    return pair_verify_received(trial);
}

static Status setup_one_way(Trial *trial) {
    trial->operations = WINDOW;
    trial->volume = (double)trial->bytes;
    return pair_create_buffers(trial, sizeof(Stream));
}

static Status run_one_way(Trial *trial, uint64_t repetitions) {
    Stream *stream = trial->state;
    char ack = 0;
    while (repetitions--) {
        if (trial->rank == 0) {
            send_window(stream, trial->comm);
            MPI_Recv(&ack, 1, MPI_CHAR, 1, ACK_TAG, trial->comm, MPI_STATUS_IGNORE);
        } else {
            post_receives(stream, trial->comm);
            finish_receives(stream);
            MPI_Send(&ack, 1, MPI_CHAR, 0, ACK_TAG, trial->comm);
        }
    }
    return STATUS_OK;
}

static Status verify_one_way(Trial *trial) {
    return trial->rank == 0 ? STATUS_OK : verify_window(trial);
}

static Status setup_bidirectional_stream(Trial *trial) {
    TRY(setup_one_way(trial));
    trial->volume *= 2;
    /* No acknowledgement separates the windows, so the first after a barrier is unlike the rest: over TCP, up
     * to a fifth faster. */
    trial->steady_after = 7;
    return STATUS_OK;
}

static Status run_bidirectional_stream(Trial *trial, uint64_t repetitions) {
    Stream *stream = trial->state;
    while (repetitions--) {
        post_receives(stream, trial->comm);
        send_window(stream, trial->comm);
        finish_receives(stream);
    }
    return STATUS_OK;
}

const Benchmark stream_benchmark = {
    .name = "stream",
    .variant = "c",
    .summary = "one-way bandwidth with 64 messages in flight",
    .version = 1,
    .kind = BENCH_PAIR,
    .sizes = "1:4M",
    .setup = setup_one_way,
    .run = run_one_way,
    .invalidate = pair_clear_received,
    .verify = verify_one_way,
    .teardown = pair_free_buffers,
};

const Benchmark bistream_benchmark = {
    .name = "bistream",
    .variant = "c",
    .summary = "two-way bandwidth with 64 messages in flight each way",
    .version = 1,
    .kind = BENCH_PAIR,
    .sizes = "1:4M",
    .setup = setup_bidirectional_stream,
    .run = run_bidirectional_stream,
    .invalidate = pair_clear_received,
    .verify = verify_window,
    .teardown = pair_free_buffers,
};

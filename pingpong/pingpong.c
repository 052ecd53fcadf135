#include "pingpong/pingpong.h"

Status pingpong_setup_pair(Trial *trial) {
    trial->operations = 2; /* latency is half a round trip */
    trial->volume = (double)trial->bytes;
    return pair_create_buffers(trial, sizeof(Pair));
}

Status pingpong_run_round_trips(Trial *trial, uint64_t repetitions) {
    const Pair *pair = trial->state;
    const Message *out = &pair->out, *in = &pair->in;
    while (repetitions--) {
        if (trial->rank == 0)
            MPI_Send(out->data, out->count, out->type, pair->peer, 0, trial->comm);
        MPI_Recv(in->data, in->count, in->type, pair->peer, 0, trial->comm, MPI_STATUS_IGNORE);
        if (trial->rank == 1)
            MPI_Send(out->data, out->count, out->type, pair->peer, 0, trial->comm);
    }
    return STATUS_OK;
}

const Benchmark pingpong = {
    .name = "pingpong",
    .variant = "c",
    .summary = "latency and bandwidth of one message sent back and forth",
    .version = 1,
    .kind = BENCH_PAIR,
    .time_name = "latency",
    .sizes = "0:4M",
    .setup = pingpong_setup_pair,
    .run = pingpong_run_round_trips,
    .invalidate = pair_clear_received,
    .verify = pair_verify_received,
    .teardown = pair_free_buffers,
};

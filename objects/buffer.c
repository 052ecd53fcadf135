/* The lower bound for the other variants: the raw payload in one buffer, with nothing to pack or rebuild. */
#include "harness/message.h"
#include "objects/objects.h"

#include <string.h>

static void write_payload(const Trial *trial, int rank, unsigned char *data) {
    Object object = object_generate_values(objects_get_shape(trial), trial->bytes, (uint32_t)rank);
    EACH (element, &object.elements) {
        size_t size;
        const void *payload = element_get_payload(*element, object.shape, &size);
        data = mempcpy(data, payload, size);
    }
    object_clear_elements(&object);
}

static Status setup_payload(Trial *trial) {
    trial->operations = 2;
    trial->volume = (double)trial->bytes;
    TRY(pair_create_buffers(trial, sizeof(Pair)));
    AUTO(message_unmap_buffer)
    MessageView out = message_map_buffer(&((Pair *)trial->state)->out, MESSAGE_READ_WRITE);
    write_payload(trial, trial->rank, out.data);
    return STATUS_OK;
}

static Status run_round_trips(Trial *trial, uint64_t repetitions) {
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

static Status verify_payload(Trial *trial) {
    const Pair *pair = trial->state;
    AUTO_FREE unsigned char *expected = memory_allocate(trial->bytes, 1);
    write_payload(trial, pair->peer, expected);
    AUTO(message_unmap_buffer) MessageView in = message_map_buffer(&pair->in, MESSAGE_READ_ONLY);
    if (memcmp(expected, in.data, trial->bytes) != 0)
        return FAILURE(STATUS_FAILED, "rank %d got other values than were sent", trial->rank);
    bench_report("wire_bytes", (double)trial->bytes, "B");
    bench_report("time.transfer", bench_median(nullptr), "s");
    return STATUS_OK;
}

const Benchmark objects_buffer = {
    OBJECTS_DESCRIPTOR("buffer", "a collection's values as one raw buffer"),
    .setup = setup_payload,
    .run = run_round_trips,
    .invalidate = pair_clear_received,
    .verify = verify_payload,
    .teardown = pair_free_buffers,
};

#include "objects/objects.h"

#include "harness/util/text.h"

const char *const objects_parts[] = {"pack", "transfer", "unpack", nullptr};

static void free_type(MPI_Datatype *type) {
    if (*type != MPI_DATATYPE_NULL)
        MPI_Type_free(type);
}

static void pack_object(Endpoint *endpoint) {
    endpoint->sent.count = 0;
    free_type(&endpoint->original_type);
    endpoint->codec->pack(endpoint);
}

/* Freeing the previous object is part of the cost of unpacking. */
static void unpack_object(Endpoint *endpoint) {
    object_clear_elements(&endpoint->rebuilt);
    free_type(&endpoint->rebuilt_type);
    if (!endpoint->codec->unpack(endpoint))
        object_clear_elements(&endpoint->rebuilt);
}

static void send_object(Endpoint *endpoint, bool is_serialized) {
    if (is_serialized)
        pack_object(endpoint);
    MPI_Send(endpoint->sent.items, (int)endpoint->sent.count, MPI_PACKED, endpoint->peer, 0, endpoint->comm);
    if (endpoint->codec->in_place)
        MPI_Send(MPI_BOTTOM, 1, endpoint->original_type, endpoint->peer, 0, endpoint->comm);
}

/* The receiver does not know the length beforehand. */
static void receive_object(Endpoint *endpoint, bool is_serialized) {
    MPI_Status status;
    int size;
    MPI_Probe(endpoint->peer, 0, endpoint->comm, &status);
    MPI_Get_count(&status, MPI_PACKED, &size);
    endpoint->received.count = 0;
    RESERVE(&endpoint->received, (size_t)size);
    endpoint->received.count = (size_t)size;
    MPI_Recv(endpoint->received.items, size, MPI_PACKED, endpoint->peer, 0, endpoint->comm,
             MPI_STATUS_IGNORE);
    if (is_serialized)
        unpack_object(endpoint);
    if (endpoint->codec->in_place)
        MPI_Recv(MPI_BOTTOM, 1, endpoint->rebuilt_type, endpoint->peer, 0, endpoint->comm, MPI_STATUS_IGNORE);
    if (is_serialized)
        object_build_index(&endpoint->rebuilt);
}

static void run_round_trip(Endpoint *endpoint, bool is_serialized) {
    if (endpoint->peer == 1)
        send_object(endpoint, is_serialized);
    receive_object(endpoint, is_serialized);
    if (endpoint->peer == 0)
        send_object(endpoint, is_serialized);
}

Shape objects_get_shape(const Trial *trial) {
    return text_equals(trial->input, "word-counts") ? SHAPE_WORD_COUNTS : SHAPE_DOUBLES;
}

Status objects_setup_endpoint(Trial *trial, const Codec *codec) {
    Shape shape = objects_get_shape(trial);
    Endpoint *endpoint = trial->state = memory_allocate(1, sizeof *endpoint);
    *endpoint = (Endpoint){.codec = codec,
                           .comm = trial->comm,
                           .peer = 1 - trial->rank,
                           .original = object_generate_values(shape, trial->bytes, (uint32_t)trial->rank),
                           .rebuilt = {.shape = shape},
                           .original_type = MPI_DATATYPE_NULL,
                           .rebuilt_type = MPI_DATATYPE_NULL};
    trial->operations = 2;
    trial->volume = (double)trial->bytes;
    /* Produces the input of each part, since the parts are also timed alone. */
    run_round_trip(endpoint, true);
    return STATUS_OK;
}

/* Both ranks pack, or unpack, at once: the operation is as slow as the slower of them. */
Status objects_run_part(Trial *trial, uint64_t repetitions) {
    Endpoint *endpoint = trial->state;
    if (text_equals(trial->part, "pack")) {
        for (uint64_t i = 0; i < 2 * repetitions; i++)
            pack_object(endpoint);
    } else if (text_equals(trial->part, "unpack")) {
        for (uint64_t i = 0; i < 2 * repetitions; i++) {
            unpack_object(endpoint);
            object_build_index(&endpoint->rebuilt);
        }
    } else {
        while (repetitions--)
            run_round_trip(endpoint, !trial->part);
    }
    return STATUS_OK;
}

/* Elements are received into recycled allocations, which cannot be cleared, so the values change instead. */
void objects_change_payload(Trial *trial) {
    Endpoint *endpoint = trial->state;
    endpoint->seed_offset += 2;
    object_clear_elements(&endpoint->original);
    endpoint->original = object_generate_values(endpoint->original.shape, trial->bytes,
                                                (uint32_t)trial->rank + endpoint->seed_offset);
}

Status objects_verify_payload(Trial *trial) {
    const Endpoint *endpoint = trial->state;
    Object expected = object_generate_values(endpoint->original.shape, trial->bytes,
                                             (uint32_t)endpoint->peer + endpoint->seed_offset);
    bool equal = objects_are_equal(&expected, &endpoint->rebuilt);
    object_clear_elements(&expected);
    bench_report("wire_bytes",
                 (double)(endpoint->sent.count + (endpoint->codec->in_place ? trial->bytes : 0)), "B");
    return equal ? STATUS_OK
                 : FAILURE(STATUS_FAILED, "rank %d rebuilt other values than were sent", trial->rank);
}

void objects_free_endpoint(Trial *trial) {
    Endpoint *endpoint = trial->state;
    object_clear_elements(&endpoint->original);
    object_clear_elements(&endpoint->rebuilt);
    free_type(&endpoint->original_type);
    free_type(&endpoint->rebuilt_type);
    free(endpoint->sent.items);
    free(endpoint->received.items);
    free(endpoint);
}

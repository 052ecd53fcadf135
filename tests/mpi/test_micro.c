/* Every message benchmark accepts what MPI delivers, and detects the faults that these wrappers inject. */
#include "harness/message.h"
#include "harness/util/random.h"
#include "harness/util/text.h"
#include "harness/worker/context.h"
#include "objects/object.h"
#include "tests/support/testing.h"

typedef enum { FAULT_NONE, FAULT_CORRUPT, FAULT_LATE_DROP } Fault;

static bool is_corrupting, preserves_packed, is_dropping;

/* While `is_dropping`, a receive completes with the right status but writes to a scratch buffer. The header
 * of the `datatype` variant is delivered, since it holds no values. */
static void redirect_receive(void **data, int *count, MPI_Datatype *type) {
    static char scratch[1 << 16];
    if (!is_dropping || (*type == MPI_PACKED && preserves_packed))
        return;
    int size;
    MPI_Type_size(*type, &size);
    *data = scratch;
    *count *= size;
    *type = MPI_BYTE;
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    redirect_receive(&data, &count, &type);
    return PMPI_Recv(data, count, type, from, tag, comm, status);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
    redirect_receive(&data, &count, &type);
    return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

/* Changes the last byte of a message, or sends none of one that has a derived type. */
static int corrupt_message(const void *data, int count, MPI_Datatype type) {
    if (!is_corrupting || (type == MPI_PACKED && preserves_packed))
        return count;
    if (type != MPI_BYTE && type != MPI_PACKED)
        return 0;
    if (count > 0)
        ((char *)data)[count - 1] = 0x7e;
    return count;
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    return PMPI_Send(data, corrupt_message(data, count, type), type, to, tag, comm);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Isend(data, corrupt_message(data, count, type), type, to, tag, comm, request);
}

int MPI_Barrier(MPI_Comm comm) {
    return is_corrupting ? MPI_SUCCESS : PMPI_Barrier(comm);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    return is_dropping ? MPI_SUCCESS : PMPI_Bcast(data, count - is_corrupting, type, root, comm);
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    if (is_dropping)
        return MPI_SUCCESS;
    return PMPI_Allreduce(out, in, count, type, is_corrupting && op == MPI_SUM ? MPI_MAX : op, comm);
}

int MPI_Allgather(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type,
                  MPI_Comm comm) {
    if (is_dropping)
        return MPI_SUCCESS;
    return PMPI_Allgather(out, count - is_corrupting, type, in, in_count - is_corrupting, in_type, comm);
}

/* With corruption, every rank gets each rank's first block: the right senders, but not the right data. */
int MPI_Alltoall(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type,
                 MPI_Comm comm) {
    if (is_dropping)
        return MPI_SUCCESS;
    return (is_corrupting ? PMPI_Allgather : PMPI_Alltoall)(out, count, type, in, in_count, in_type, comm);
}

/* Whether `verify` passes on all ranks. */
static bool passes_verification(const Benchmark *benchmark, const char *input, uint64_t bytes, Fault fault) {
    Trial trial = {.benchmark = benchmark, .bytes = bytes, .input = input, .operations = 1};
    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    bool idle = trial.rank >= 2 && (benchmark->kind == BENCH_PAIR || benchmark->survey);
    MPI_Comm_split(MPI_COMM_WORLD, idle, 0, &trial.comm);
    MPI_Comm_size(trial.comm, &trial.ranks);
    int failed = 0;
    if (!idle) {
        if (benchmark->setup)
            assert_ok(benchmark->setup(&trial));
        if (fault != FAULT_CORRUPT)
            assert_ok(benchmark->run(&trial, 2));
        if (benchmark->invalidate)
            benchmark->invalidate(&trial);
        is_corrupting = fault == FAULT_CORRUPT;
        is_dropping = fault == FAULT_LATE_DROP;
        preserves_packed = text_equals(benchmark->variant, "datatype");
        assert_ok(benchmark->run(&trial, 2));
        failed = benchmark->verify(&trial) != STATUS_OK;
        is_corrupting = is_dropping = false;
        if (benchmark->teardown)
            benchmark->teardown(&trial);
    }
    MPI_Comm_free(&trial.comm);
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return !failed;
}

static void check_all_benchmarks(uint64_t bytes, Fault fault) {
    bool has_fault = fault != FAULT_NONE;
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (const Benchmark *const *entry = worker_benchmarks; *entry && ranks > 1; entry++) {
        const Benchmark *benchmark = *entry;
        if (benchmark->missing || (benchmark->multiple && bytes % benchmark->multiple))
            continue;
        if (fault == FAULT_LATE_DROP && benchmark->flags & BENCH_SIZELESS)
            continue;
        /* A broken barrier shows only if the other rank gets a core in time. */
        int attempt_count = has_fault && benchmark->flags & BENCH_SIZELESS ? 2000 : 1;
        Strings inputs = strings_split(benchmark->inputs ? benchmark->inputs : "none", ",");
        EACH (input, &inputs) {
            bool passed = true;
            for (int i = 0; passed && i < attempt_count; i++)
                passed = passes_verification(benchmark, *input, bytes, fault);
            if (passed == has_fault)
                fail_msg("%s %s %s at %d bytes", benchmark->name, benchmark->variant, *input, (int)bytes);
        }
        strings_free(&inputs);
    }
}

TEST(correct_data_passes_verification) {
    const uint64_t sizes[] = {0, 3, 8, 70008};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_all_benchmarks(sizes[i], FAULT_NONE);
}

TEST(corrupt_data_fails_verification) {
    check_all_benchmarks(4104, FAULT_CORRUPT);
}

TEST(drop_after_correct_batches_fails_verification) {
    check_all_benchmarks(4104, FAULT_LATE_DROP);
}

TEST(multi_block_messages_are_verified) {
    uint64_t before = message_block_bytes;
    message_block_bytes = 1024;
    check_all_benchmarks(4096, FAULT_NONE);
    check_all_benchmarks(4099, FAULT_NONE);
    check_all_benchmarks(4104, FAULT_CORRUPT);
    message_block_bytes = before;
}

/* A mock of device memory: the copies negate each double, which commutes with the transfers and with
 * MPI_SUM. Data that is filled through a view and verified directly, or the reverse, is therefore wrong. */
static int copy_count;

static Status copy_negated_values(void *destination, const void *source, size_t size) {
    double *values = memcpy(destination, source, size);
    for (size_t i = 0; i < size / sizeof *values; i++)
        values[i] = -values[i];
    copy_count++;
    return STATUS_OK;
}

TEST(benchmarks_access_device_buffers_through_the_allocator) {
    WorkerContext *context = worker_get_context();
    BufferAllocator device_allocator = *buffer_allocators[0];
    device_allocator.copy_to_host = device_allocator.copy_from_host = copy_negated_values;
    context->allocator = &device_allocator;
    check_all_benchmarks(4104, FAULT_NONE);
    check_all_benchmarks(4104, FAULT_LATE_DROP);

    Message message;
    assert_ok(message_allocate_buffer(&message, sizeof(double)));
    copy_count = 0;
    for (MessageAccess access = MESSAGE_READ_ONLY; access <= MESSAGE_READ_WRITE; access++) {
        MessageView view = message_map_buffer(&message, access);
        *(double *)view.data = 1;
        message_unmap_buffer(&view);
        assert_true(*(double *)message.data == (access == MESSAGE_READ_WRITE ? -1 : 0));
    }
    assert_int_equal(copy_count, 3);
    message_free_buffer(&message);
    context->allocator = buffer_allocators[0];
}

TEST(any_changed_byte_fails_pattern_verification) {
    Random random = {1};
    unsigned char data[100];
    for (uint64_t bytes = 1; bytes <= sizeof data; bytes++) {
        pattern_fill_block(data, bytes, bytes);
        assert_ok(pattern_verify_block(&(Trial){}, data, bytes, bytes, 1));
        data[random_generate_below(&random, bytes)] = 0;
        assert_int_equal(pattern_verify_block(&(Trial){}, data, bytes, bytes, 1), STATUS_FAILED);
    }
}

TEST(object_has_the_requested_payload_size) {
    for (Shape shape = SHAPE_DOUBLES; shape <= SHAPE_WORD_COUNTS; shape++)
        for (uint64_t bytes = 8; bytes < 1000; bytes += 8) {
            Object object = object_generate_values(shape, bytes, 0),
                   other = object_generate_values(shape, bytes, 1);
            size_t total = 0, size;
            EACH (element, &object.elements) {
                element_get_payload(*element, shape, &size);
                total += size;
            }
            assert_int_equal(total, bytes);
            /* A word that occurred twice would hide its other count. */
            assert_true(objects_are_equal(&object, &object));
            assert_false(objects_are_equal(&object, &other));
            object_clear_elements(&object);
            object_clear_elements(&other);
        }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_data_passes_verification),
        cmocka_unit_test(corrupt_data_fails_verification),
        cmocka_unit_test(drop_after_correct_batches_fails_verification),
        cmocka_unit_test(multi_block_messages_are_verified),
        cmocka_unit_test(benchmarks_access_device_buffers_through_the_allocator),
        cmocka_unit_test(any_changed_byte_fails_pattern_verification),
        cmocka_unit_test(object_has_the_requested_payload_size),
    };
    MPI_Init(&argc, &argv);
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failed;
}

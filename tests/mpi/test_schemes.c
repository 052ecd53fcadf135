/* The exchanges of the allreduce and pipeline variants, whole and with the limit on one call lowered. */
#include "apps/schemes/counter.h"
#include "apps/schemes/ordered.h"
#include "apps/schemes/queue.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <unistd.h>

static const size_t LIMITS[] = {700, 1 << 30};
static int rank, ranks;
static char directory[] = "/tmp/mpimeter-test-XXXXXX", path[64];
static bool losing_data;
static int alltoallv_calls;

/* Loses the start of rank 0's slice and reports success, as Open MPI 4.1 does on a full disk. */
int MPI_File_write_ordered(MPI_File file, const void *data, int count, MPI_Datatype type,
                           MPI_Status *status) {
    static const char hole[8];
    return PMPI_File_write_ordered(file, losing_data && rank == 0 ? hole : data, count, type, status);
}

int MPI_Alltoallv(const void *out, const int *counts, const int *starts, MPI_Datatype type, void *in,
                  const int *in_counts, const int *in_starts, MPI_Datatype in_type, MPI_Comm comm) {
    alltoallv_calls++;
    return PMPI_Alltoallv(out, counts, starts, type, in, in_counts, in_starts, in_type, comm);
}

static void assert_file_contents(const char *expected) {
    char *text;
    assert_ok(file_read(path, 1 << 20, &text, nullptr));
    assert_string_equal(text, expected);
    free(text);
    Strings names = directory_list(directory);
    assert_int_equal(names.count, 1);
    strings_free(&names);
    MPI_Barrier(MPI_COMM_WORLD);
}

TEST(slices_of_any_size_are_written_in_rank_order) {
    Random random = {1};
    for (int round = 0; round < 8; round++) {
        exchange_chunk_bytes = LIMITS[round % 2];
        char whole[2000 * 8 + 1] = "";
        ByteView local = {};
        for (size_t owner = 0, end = 0; owner < (size_t)ranks && owner < 8; owner++) {
            size_t size = random_generate_below(&random, 3) ? random_generate_below(&random, 2000) : 0;
            if (owner == (size_t)rank)
                local = (ByteView){whole + end, size};
            while (size--)
                whole[end++] = (char)('a' + random_generate_below(&random, 26));
        }
        assert_ok(ordered_write_file(MPI_COMM_WORLD, path, local));
        assert_file_contents(whole);
    }
}

TEST(silent_write_error_is_detected_and_preserves_old_file) {
    assert_ok(ordered_write_file(MPI_COMM_WORLD, path, (ByteView){"old", rank ? 0 : 3}));
    losing_data = true;
    Status status = ordered_write_file(MPI_COMM_WORLD, path, (ByteView){"new", 3});
    losing_data = false;
    assert_int_equal(status, STATUS_FAILED);
    assert_non_null(strstr(error_get_message(), "lost data"));
    assert_file_contents("old");
}

/* Rank r counts each multiple of r + 2, r + 1 times. */
static uint64_t get_rank_count(int owner, int number) {
    return number % (owner + 2) ? 0 : (uint64_t)owner + 1;
}

TEST(allreduce_returns_total_counts_on_every_rank) {
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        exchange_chunk_bytes = LIMITS[i];
        KeyCountRun local = {};
        for (int number = 1000; number < 3000; number++)
            if (get_rank_count(rank, number))
                sprintf(key_count_run_add(&local, 4, get_rank_count(rank, number)), "%d", number);
        Bytes whole = counter_allreduce(MPI_COMM_WORLD, &local);
        const char *at = whole.items;
        for (int number = 1000; number < 3000; number++) {
            uint64_t sum = 0;
            for (int owner = 0; owner < ranks; owner++)
                sum += get_rank_count(owner, number);
            if (!sum)
                continue;
            char key[16];
            sprintf(key, "%d", number);
            KeyCount key_count = key_count_read(&at);
            assert_memory_equal(key_count.key, key, 4);
            assert_int_equal(key_count.count, sum);
        }
        assert_ptr_equal(at, whole.items + whole.count);
        free(whole.items);
    }
}

static void push_key_count(Queue *queue, char key, uint64_t count) {
    char packed[KEY_COUNT_OVERHEAD + 1], *end = key_count_write_header(packed, 1, count);
    *end++ = key;
    queue_push(queue, (ByteView){packed, (size_t)(end - packed)});
}

/* Empties the queue, whose keys must all be `key`, and returns the sum of the counts. */
static uint64_t pop_all_counts(Queue *queue, char key) {
    uint64_t sum = 0;
    Bytes popped = {};
    while (queue_pop(queue, &popped))
        for (const char *at = popped.items; at < popped.items + popped.count;) {
            KeyCount key_count = key_count_read(&at);
            sum += *key_count.key == key ? key_count.count : 0;
        }
    free(popped.items);
    return sum;
}

TEST(queue_exchange_moves_entries_to_owner_ranks) {
    enum { QUEUES_PER_RANK = 3, ENTRY_COUNT = 200 };
    size_t count = (size_t)ranks * QUEUES_PER_RANK;
    for (int round = 0; round < 4; round++) {
        exchange_chunk_bytes = LIMITS[round % 2];
        Queue *queues = queues_create(count, round < 2);
        for (size_t i = 0; i < count; i++)
            for (int key_count = 0; key_count < ENTRY_COUNT; key_count++)
                push_key_count(&queues[i], (char)i, (uint64_t)rank + 1);
        alltoallv_calls = 0;
        queues_exchange(MPI_COMM_WORLD, queues, QUEUES_PER_RANK);
        assert_int_equal(alltoallv_calls, ranks > 1 && round % 2);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(pop_all_counts(&queues[i], (char)i),
                             i / QUEUES_PER_RANK == (size_t)rank ? ENTRY_COUNT * ranks * (ranks + 1) / 2 : 0);
        queues_free(queues, count);
    }
}

TEST(concurrent_pushes_preserve_entries_and_balance_load) {
    enum { QUEUES = 3, THREADS = 4, PUTS = 40000 };
    for (int batched = 0; batched < 2; batched++) {
        Queue *queues = queues_create(QUEUES, batched);
        uint64_t sum = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : sum)
        for (int i = 0; i < PUTS; i++) {
            push_key_count(queues_find_least_loaded(queues, QUEUES), 'x', 1);
            sum += i % 50 ? 0 : pop_all_counts(&queues[i % QUEUES], 'x');
        }
        for (int i = 0; i < QUEUES; i++) {
            sum += pop_all_counts(&queues[i], 'x');
            assert_in_range(queues[i].load / 3, PUTS / QUEUES - 3 * THREADS, PUTS / QUEUES + 3 * THREADS);
        }
        assert_int_equal(sum, PUTS);
        queues_free(queues, QUEUES);
    }
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    rank = exchange_get_rank(MPI_COMM_WORLD);
    ranks = exchange_get_size(MPI_COMM_WORLD);
    if (rank == 0 && !mkdtemp(directory))
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "%s/output", directory);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_of_any_size_are_written_in_rank_order),
        cmocka_unit_test(silent_write_error_is_detected_and_preserves_old_file),
        cmocka_unit_test(allreduce_returns_total_counts_on_every_rank),
        cmocka_unit_test(queue_exchange_moves_entries_to_owner_ranks),
        cmocka_unit_test(concurrent_pushes_preserve_entries_and_balance_load),
    };
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    if (rank == 0)
        directory_remove(directory);
    return failed;
}

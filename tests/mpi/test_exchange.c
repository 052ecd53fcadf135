#include "tests/support/testing.h"

#include "apps/lib/hashing/global_counts.h"
#include "apps/lib/io/fields.h"
#include "apps/lib/io/output.h"
#include "apps/lib/sort/prefix_compression.h"
#include "apps/lib/sort/radix_sort.h"
#include "harness/util/files.h"
#include "harness/util/random.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

TEST(radix_sort_is_stable_for_any_key_distribution) {
    Random random = {1};
    for (int round = 0; round < 200; round++) {
        size_t count = random_generate_below(&random, (uint64_t)2 << round % 15);
        SortItem *items = memory_allocate(2 * count, sizeof *items);
        uint64_t mask = random_generate(&random) >> round % 64, sum = 0;
        for (size_t i = 0; i < count; i++) {
            items[i] = (SortItem){
                (random_generate(&random) & mask) >> (round % 2 ? random_generate_below(&random, 64) : 0), i};
            sum += items[i].key * (i + 1);
        }
        sort_items(items, items + count, count);
        for (size_t i = 0; i < count; i++) {
            sum -= items[i].key * (items[i].value + 1);
            assert_true(!i || items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
        }
        assert_int_equal(sum, 0);
        free(items);
    }
}

static uint64_t get_number_key_piece(const void *keys, uint64_t number, size_t depth) {
    uint64_t key = ((const uint64_t *)keys)[number];
    return depth ? (key & UINT32_MAX) << 1 : key >> 32 << 32 | 1;
}

TEST(indices_sort_by_long_keys_at_any_count) {
    Random random = {4};
    for (size_t count = 0; count < 300000; count = 12 * count + 1) {
        uint64_t *keys = memory_allocate(count, sizeof *keys), sum = 0;
        for (size_t i = 0; i < count; sum += i++)
            keys[i] = random_generate(&random) & 0xf0f10003ffffffff;
        SortItem *items = sort_indices(count, get_number_key_piece, keys);
        for (size_t i = 0; i < count; sum -= items[i++].value)
            assert_true(!i || keys[items[i - 1].value] <= keys[items[i].value]);
        assert_int_equal(sum, 0);
        free(items);
        free(keys);
    }
}

TEST(huge_page_vector_preserves_items_on_growth) {
    VECTOR(uint64_t) numbers = {};
    for (uint64_t i = 0; i < 1500000; i++) {
        RESERVE_PAGES(&numbers, 3);
        numbers.items[numbers.count++] = ~i;
    }
    size_t mismatch_count = 0;
    for (uint64_t i = 0; i < numbers.count; i++)
        mismatch_count += numbers.items[i] != ~i;
    assert_int_equal(mismatch_count, 0);
    free(numbers.items);
}

TEST(decimal_format_matches_printf) {
    Random random = {2};
    for (int round = 0; round < 30000; round++) {
        /* Any number, one just beside a tie, and an exact tie. */
        double values[] = {(random_generate_fraction(&random) - 0.5) * (double)(1ULL << round % 60),
                           ((double)random_generate_below(&random, 3000000) + 0.5) / 1e6, round / 128.0};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            char actual[FIELD_NUMBER_BYTES], expected[64];
            *field_write_decimal(actual, values[i]) = '\0';
            snprintf(expected, sizeof expected, "%.6f", values[i]);
            assert_string_equal(actual, expected);
        }
    }
}

TEST(only_fields_that_would_break_a_row_are_escaped) {
    static const char *const cases[][2] = {
        {"C:\\tmp é", "C:\\tmp é"}, {"a\tb\\é\r\n", "a\\tb\\\\é\\r\\n"}, {"caf\xe9", "caf\\xe9"}, {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char field[64];
        *field_write_text(field, cases[i][0], strlen(cases[i][0])) = '\0';
        assert_string_equal(field, cases[i][1]);
    }
}

static char get_expected_byte(int from, int to, size_t at) {
    return (char)((at * 0x9e3779b97f4a7c15 >> 56) + 16 * (size_t)from + (size_t)to);
}

/* Even ranks send nothing to themselves. */
static size_t get_expected_size(size_t usual, int from, int to) {
    return from == to ? (size_t)from % 2 * 99 : usual + 13 * (size_t)from + (size_t)to;
}

static ByteView create_buffer(size_t usual, int from, int to) {
    size_t size = get_expected_size(usual, from, to);
    char *data = huge_pages_allocate(size, 1);
    for (size_t at = 0; at < size; at++)
        data[at] = get_expected_byte(from, to, at);
    return (ByteView){data, size};
}

static void check_and_free_buffer(ReceiveBuffer received, size_t usual, int to) {
    for (int from = 0; from < exchange_get_size(WORLD); from++) {
        size_t size = received.starts[from + 1] - received.starts[from], mismatch_count = 0;
        assert_int_equal(size, get_expected_size(usual, from, to));
        for (size_t at = 0; at < size; at++)
            mismatch_count += received.data[received.starts[from] + at] != get_expected_byte(from, to, at);
        assert_int_equal(mismatch_count, 0);
    }
    receive_buffer_free(&received);
}

static void check_exchanges(size_t usual) {
    int rank = exchange_get_rank(WORLD), ranks = exchange_get_size(WORLD);
    ByteView *buffers = memory_allocate((size_t)ranks, sizeof *buffers);
    for (int to = 0; to < ranks; to++)
        buffers[to] = create_buffer(usual, rank, to);
    check_and_free_buffer(exchange_shuffle(WORLD, buffers), usual, rank);
    check_and_free_buffer(exchange_gather_all(WORLD, buffers[0]), usual, 0);
    ReceiveBuffer gathered = exchange_gather(WORLD, 0, buffers[0]);
    if (rank == 0)
        check_and_free_buffer(gathered, usual, 0);
    else
        receive_buffer_free(&gathered);
    for (int to = 0; to < ranks; to++)
        free((void *)buffers[to].data);
    free(buffers);
}

TEST(exchanges_above_lowered_limit_use_chunks) {
    size_t usual = exchange_chunk_bytes;
    check_exchanges(10000);
    exchange_chunk_bytes = 1000;
    check_exchanges(10000);
    exchange_chunk_bytes = usual;
}

TEST(exchanges_above_2_gib_use_chunks) {
    check_exchanges(((size_t)2 << 30) + 12345);
}

static char *create_shared_path(void) {
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, WORLD);
    return text_format("/tmp/mpimeter-test-%d.tsv", id);
}

/* Key k counts 1 + k % 5, spread over the workers. The keys share a long start. */
enum { KEYS = 6000, COUNTS = 5 };
#define KEY_FORMAT "a start that is longer than a prefix %04d"

static TermTable *distribute_keys(const WorkerGroup *group) {
    TermTable *tables = memory_allocate((size_t)group->threads, sizeof *tables);
    Random random = {3};
    for (int k = KEYS; k--;) {
        char key[64];
        size_t size = (size_t)snprintf(key, sizeof key, KEY_FORMAT, k);
        for (int i = 0; i <= k % COUNTS; i++) {
            int thread = (int)random_generate_below(&random, (uint64_t)group->workers) - group->first;
            if (thread >= 0 && thread < group->threads)
                terms_add(&tables[thread], key, size, 1);
        }
    }
    return tables;
}

TEST(counts_are_totalled_ranked_and_written_in_chunks) {
    size_t usual = exchange_chunk_bytes;
    exchange_chunk_bytes = 777;
    WorkerGroup group = worker_group_create(WORLD, 2);
    TermTable *tables = distribute_keys(&group);
    counts_sum_globally(&group, tables);
    for (TermTable *table = tables; table < tables + group.threads; terms_free(table++))
        EACH (term, table)
            assert_int_equal(term->count, 1 + (term_get_bytes(term)[term_get_size(term) - 1] - '0') % COUNTS);
    free(tables);

    char *path = create_shared_path(), *output;
    tables = distribute_keys(&group);
    assert_ok(counts_write_ranking(&group, tables, path));
    assert_ok(file_read(path, SIZE_MAX, &output, nullptr));
    const char *at = output;
    for (int count = COUNTS; count; count--)
        for (int k = count - 1; k < KEYS; k += COUNTS) {
            char row[64];
            size_t size = (size_t)snprintf(row, sizeof row, KEY_FORMAT "\t%d\n", k, count);
            assert_memory_equal(at, row, size);
            at += size;
        }
    assert_string_equal(at, "");
    MPI_Barrier(WORLD);
    unlink(path);
    free(output);
    free(path);
    free(tables);
    exchange_chunk_bytes = usual;
}

TEST(sample_sort_balances_keys_of_one_worker) {
    enum { KEY_TOTAL = 50000 };
    WorkerGroup group = worker_group_create(WORLD, 3);
    KeyCountRun runs[3] = {};
    for (uint32_t k = 0; group.first == 0 && k < KEY_TOTAL; k++)
        memcpy(key_count_run_add(&runs[1], sizeof k, 1), &(uint32_t){__builtin_bswap32(k)}, sizeof k);
    ShuffleResult shuffled = sample_sort_shuffle(&group, runs);
    for (int thread = 0; thread < group.threads; thread++) {
        Merge merge = merge_begin(&shuffled, thread);
        size_t count = 0;
        for (KeyCount key_count; merge_read_next(&merge, &key_count, 1);)
            count++;
        assert_in_range(count, KEY_TOTAL / group.workers / 2, 2 * KEY_TOTAL / group.workers);
        merge_end(&merge);
    }
    shuffle_result_free(&shuffled);
}

/* Large enough for the shuffle, the merge and the write each to give pages back while they work. */
TEST(page_release_preserves_output_rows) {
    enum { ROWS = 30000, WIDTH = 1000 };
    WorkerGroup group = worker_group_create(WORLD, 2);
    KeyCountRun runs[2] = {};
    for (int row = 0; row < ROWS; row++) {
        int thread = row % group.workers - group.first;
        if (thread >= 0 && thread < group.threads)
            snprintf(key_count_run_add(&runs[thread], WIDTH, 1), WIDTH + 1, "%0*d", WIDTH, row);
    }
    char *path = create_shared_path(), *output, expected[WIDTH + 4];
    size_t size;
    assert_ok(ranking_write_file(&group, runs, path));
    assert_ok(file_read(path, SIZE_MAX, &output, &size));
    assert_int_equal(size, ROWS * (WIDTH + 3));
    for (int row = 0; row < ROWS; row++) {
        snprintf(expected, sizeof expected, "%0*d\t1\n", WIDTH, row);
        assert_int_equal(memcmp(output + (size_t)row * (WIDTH + 3), expected, WIDTH + 3), 0);
    }
    MPI_Barrier(WORLD);
    unlink(path);
    free(output);
    free(path);
}

TEST(pieces_are_written_by_section_and_then_by_rank) {
    enum { SECTIONS = 3 };
    int ranks = exchange_get_size(WORLD), rank = exchange_get_rank(WORLD);
    Piece *pieces = memory_allocate(SECTIONS, sizeof *pieces);
    for (int i = 0; i < SECTIONS; i++) {
        pieces[i].section = i ? 7 : 1000;
        PUSH(&pieces[i].text, (char)('a' + i));
        PUSH(&pieces[i].text, (char)('0' + rank));
    }
    char *path = create_shared_path(), *output, expected[64], *end = expected;
    assert_ok(output_write_pieces(WORLD, path, pieces, SECTIONS));
    for (int r = 0; r < ranks; r++)
        end += sprintf(end, "b%dc%d", r, r);
    for (int r = 0; r < ranks; r++)
        end += sprintf(end, "a%d", r);
    assert_ok(file_read(path, SIZE_MAX, &output, nullptr));
    assert_string_equal(output, expected);
    MPI_Barrier(WORLD);
    unlink(path);
    free(output);
    free(path);
}

/* Keys of two kinds of byte, which share starts of any length. One buffer in `rarity` has any. */
static SendBuffer generate_send_buffer(int worker, int workers, uint64_t rarity) {
    Random random = {(uint64_t)worker + rarity};
    KeyCountRun run = {};
    size_t *starts = memory_allocate((size_t)workers + 1, sizeof *starts);
    char key[200] = {};
    RESERVE_PAGES(&run.packed, EXCHANGE_PADDING);
    for (int to = 0; to < workers; starts[++to] = run.packed.count)
        for (int i = 0; i < 500 && (uint64_t)(worker + to) % rarity == 1 % rarity; i++) {
            key[random_generate_below(&random, 24)] ^= (char)0x80;
            size_t size = random_generate_below(&random, i % 9 ? 36 : sizeof key);
            uint64_t count = i % 4 ? 1 : random_generate(&random) >> (1 + random_generate_below(&random, 63));
            memcpy(key_count_run_add(&run, size, count), key, size);
        }
    free(run.marks.items);
    return (SendBuffer){run.packed.items, starts};
}

TEST(prefix_compression_round_trips_dense_and_sparse_buffers) {
    WorkerGroup group = worker_group_create(WORLD, 2);
    for (uint64_t rarity = 1; rarity < 20; rarity *= 3) {
        SendBuffer send_buffers[2];
        for (int thread = 0; thread < group.threads; thread++)
            send_buffers[thread] = generate_send_buffer(group.first + thread, group.workers, rarity);
        ShuffleResult shuffled = prefix_compression_shuffle(&group, send_buffers);
        for (int from = 0; from < group.workers; from++) {
            SendBuffer sent = generate_send_buffer(from, group.workers, rarity);
            for (int thread = 0; thread < group.threads; thread++) {
                const size_t *starts = sent.starts + group.first + thread;
                ByteView actual = shuffle_result_get_buffers(&shuffled, thread)[from];
                assert_int_equal(actual.size, starts[1] - starts[0]);
                assert_memory_equal(actual.data, sent.data + starts[0], actual.size);
            }
            free(sent.data);
            free(sent.starts);
        }
        shuffle_result_free(&shuffled);
    }
}

TEST(write_failure_on_last_rank_leaves_no_file) {
    static const char text[1000];
    char *path = create_shared_path(), *temporary = text_format("%s*.part", path);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE,
              &(struct rlimit){sizeof text * (size_t)exchange_get_size(WORLD) - 1, usual.rlim_max});
    Status status = output_write(WORLD, path, (ByteView){text, sizeof text});
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, STATUS_FAILED);
    assert_non_null(strstr(error_get_message(), path));
    glob_t matches;
    bool has_leftover_file = file_exists(path) || glob(temporary, 0, nullptr, &matches) != GLOB_NOMATCH;
    MPI_Barrier(WORLD); /* the next test writes the same file */
    assert_false(has_leftover_file);
    free(temporary);
    free(path);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(radix_sort_is_stable_for_any_key_distribution),
        cmocka_unit_test(indices_sort_by_long_keys_at_any_count),
        cmocka_unit_test(huge_page_vector_preserves_items_on_growth),
        cmocka_unit_test(prefix_compression_round_trips_dense_and_sparse_buffers),
        cmocka_unit_test(decimal_format_matches_printf),
        cmocka_unit_test(only_fields_that_would_break_a_row_are_escaped),
        cmocka_unit_test(exchanges_above_lowered_limit_use_chunks),
        cmocka_unit_test(counts_are_totalled_ranked_and_written_in_chunks),
        cmocka_unit_test(sample_sort_balances_keys_of_one_worker),
        cmocka_unit_test(write_failure_on_last_rank_leaves_no_file),
        cmocka_unit_test(pieces_are_written_by_section_and_then_by_rank),
        cmocka_unit_test(page_release_preserves_output_rows),
    };
    /* These need 9 GB, so only `make check-huge` asks for them. */
    const struct CMUnitTest huge_tests[] = {cmocka_unit_test(exchanges_above_2_gib_use_chunks)};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int failed = argc > 1 ? cmocka_run_group_tests(huge_tests, nullptr, nullptr)
                          : cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failed;
}

/* Shared output files, with made-up host names: contents, block ownership and replacement. */
#include "apps/lib/io/output.h"
#include "apps/schemes/ordered.h"
#include "harness/util/files.h"
#include "tests/support/testing.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_COUNT = 4, MAX_PIECE_BYTES = 150'000, ROUND_COUNT = 24 };

static int rank, rank_count, host_index;
static char directory[] = "/tmp/mpimeter-test-XXXXXX", path[64];

int MPI_Get_processor_name(char *name, int *length) {
    *length = sprintf(name, "host%d", host_index);
    return MPI_SUCCESS;
}

/* Returns this rank's pieces of a file that all ranks generate alike, and that file in `expected`. */
static Piece *generate_pieces(uint64_t seed, size_t piece_count, Bytes *expected) {
    static const size_t sizes[] = {0, 1, 100, FILE_BLOCK_BYTES - 1, FILE_BLOCK_BYTES, MAX_PIECE_BYTES};
    Random random = {seed};
    Piece *pieces = memory_allocate(piece_count, sizeof *pieces);
    RESERVE(expected, 1);
    for (size_t section = 0; section < piece_count; section++)
        for (int writer = 0; writer < rank_count; writer++) {
            size_t start = expected->count, size = sizes[random_generate_below(&random, COUNT_OF(sizes))];
            for (size_t i = 0; i < size; i++)
                PUSH(expected, (char)('a' + random_generate_below(&random, 26)));
            if (writer == rank) {
                Piece *piece = &pieces[piece_count - 1 - section];
                piece->section = section;
                bytes_append(&piece->text, expected->items + start, size);
            }
        }
    return pieces;
}

static void free_pieces(Piece *pieces, size_t piece_count) {
    for (size_t i = 0; i < piece_count; i++)
        free(pieces[i].text.items);
    free(pieces);
}

static void assert_file_contents(const char *expected, size_t expected_size) {
    char *actual;
    size_t actual_size;
    assert_ok(file_read(path, SIZE_MAX, &actual, &actual_size));
    assert_int_equal(actual_size, expected_size);
    assert_true(memcmp(actual, expected, actual_size) == 0);
    free(actual);
    MPI_Barrier(MPI_COMM_WORLD);
}

TEST(each_block_is_written_by_one_host) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        host_index = round % 2 ? rank : rank % 2;
        Bytes expected = {};
        Piece *pieces = generate_pieces((uint64_t)round, PIECE_COUNT, &expected);
        FileLayout layout = file_layout_create(MPI_COMM_WORLD, pieces, PIECE_COUNT);
        assert_int_equal(layout.file_size, expected.count);
        size_t block_count = expected.count / FILE_BLOCK_BYTES + 1;
        unsigned *host_masks = memory_allocate(block_count, sizeof *host_masks);
        EACH (range, &layout)
            for (size_t i = 0; i < range->body.size + range->tail.count; i++)
                host_masks[(range->offset + i) / FILE_BLOCK_BYTES] = 1U << host_index;
        exchange_reduce(MPI_COMM_WORLD, host_masks, block_count, MPI_UNSIGNED, MPI_BOR);
        for (size_t block = 0; block * FILE_BLOCK_BYTES < expected.count; block++)
            assert_int_equal(__builtin_popcount(host_masks[block]), 1);
        free(host_masks);
        file_layout_free(&layout);
        free_pieces(pieces, PIECE_COUNT);
        free(expected.items);
    }
}

TEST(ranks_of_one_host_transfer_no_text) {
    host_index = 0;
    Bytes expected = {};
    Piece *pieces = generate_pieces(1, PIECE_COUNT, &expected);
    FileLayout layout = file_layout_create(MPI_COMM_WORLD, pieces, PIECE_COUNT);
    for (size_t i = 0; i < PIECE_COUNT; i++) {
        assert_int_equal(layout.items[i].body.size, pieces[i].text.count);
        assert_int_equal(layout.items[i].tail.count, 0);
    }
    file_layout_free(&layout);
    free_pieces(pieces, PIECE_COUNT);
    free(expected.items);
}

TEST(both_writers_keep_the_order_across_hosts) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        host_index = round % 2 ? rank : rank % 2;
        bool uses_mpi_io = round % 3 == 0;
        Bytes expected = {};
        Piece *pieces = generate_pieces((uint64_t)round, uses_mpi_io ? 1 : PIECE_COUNT, &expected);
        if (uses_mpi_io) {
            assert_ok(
                ordered_write_file(MPI_COMM_WORLD, path, (ByteView){pieces->text.items, pieces->text.count}));
            free_pieces(pieces, 1);
        } else {
            assert_ok(output_write_pieces(MPI_COMM_WORLD, path, pieces, PIECE_COUNT));
        }
        assert_file_contents(expected.items, expected.count);
        free(expected.items);
    }
}

TEST(replaced_file_keeps_its_mode) {
    ByteView text = {"text", rank == 0 ? 4 : 0};
    assert_ok(output_write(MPI_COMM_WORLD, path, text));
    assert_int_equal(chmod(path, 0640), 0);
    assert_ok(output_write(MPI_COMM_WORLD, path, text));
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
    assert_file_contents("text", 4);
}

TEST(symbolic_link_is_written_through) {
    char *link_path = text_format("%s/link", directory);
    if (rank == 0)
        assert_int_equal(symlink("output", link_path), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    assert_ok(output_write(MPI_COMM_WORLD, link_path, (ByteView){"linked", rank == 0 ? 6 : 0}));
    assert_file_contents("linked", 6);
    free(link_path);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    rank = exchange_get_rank(MPI_COMM_WORLD);
    rank_count = exchange_get_size(MPI_COMM_WORLD);
    if (rank == 0 && !mkdtemp(directory))
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "%s/output", directory);
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_block_is_written_by_one_host),
                                       cmocka_unit_test(ranks_of_one_host_transfer_no_text),
                                       cmocka_unit_test(both_writers_keep_the_order_across_hosts),
                                       cmocka_unit_test(replaced_file_keeps_its_mode),
                                       cmocka_unit_test(symbolic_link_is_written_through)};
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        directory_remove(directory);
    MPI_Finalize();
    return failed;
}

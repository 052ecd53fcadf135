/* What the comparisons with pandas do not cover: data placement, large frames and errors. */
#include "apps/dataframe/mpimeter_frame.h"
#include "apps/lib/collectives/exchange.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

TEST(assigns_columns_in_snake_order) {
    const char *const texts[] = {"a", "aaaaaaa", "aaa", "aaaaa", "aa", "aaaaaa", "aaaa"};
    mmf_array arrays[COUNT_OF(texts)];
    for (size_t c = 0; c < COUNT_OF(texts); c++)
        arrays[c] = mmf_strings(&texts[c], 1);
    mmf_frame *made, *rows, *moved;
    mmf_table table = {arrays, COUNT_OF(arrays), nullptr, nullptr};
    assert_ok(mmf_frame_new(MPI_COMM_WORLD, &table, MMF_WHOLE, MMF_BY_COLUMNS, &made));
    assert_ok(mmf_distribute(made, MMF_BY_ROWS, &rows));
    assert_ok(mmf_distribute(rows, MMF_BY_COLUMNS, &moved));
    const char *expected_owners =
        (const char *[]){"0000000", "0110011", "0122100"}[exchange_get_size(MPI_COMM_WORLD) - 1];
    for (size_t c = 0; c < COUNT_OF(texts); c++) {
        int expected = expected_owners[COUNT_OF(texts) - strlen(texts[c])] - '0';
        assert_int_equal(mmf_rank_at(made, MMF_COLUMNS, c), expected);
        assert_int_equal(mmf_rank_at(moved, MMF_COLUMNS, c), expected);
    }
    mmf_free(made), mmf_free(rows), mmf_free(moved);
}

#if HAVE_OPENBLAS
TEST(correlates_more_columns_than_one_block) {
    enum { COLUMNS = 2100, ROWS = 3 };
    /* Column c is a point at the angle c in the plane of centred columns, so pairs correlate as cosines. */
    static double values[COLUMNS][ROWS];
    static mmf_array arrays[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++) {
        for (size_t row = 0; row < ROWS; row++)
            values[c][row] = 100 + cos((double)c + 2 * M_PI * (double)row / ROWS);
        arrays[c] = mmf_reals(values[c], ROWS);
    }
    mmf_frame *frame, *matrix, *pairs;
    assert_ok(mmf_frame_new(MPI_COMM_WORLD, &(mmf_table){arrays, COLUMNS, nullptr, nullptr}, MMF_WHOLE,
                            MMF_BY_COLUMNS, &frame));
    assert_ok(mmf_corr(frame, MMF_PEARSON, 1, &matrix));
    assert_ok(mmf_corr_pairs(frame, MMF_PEARSON, 1, 0.999, &pairs));
    double cosines[COLUMNS];
    size_t high = 0, mismatch_count = 0;
    for (size_t apart = 0; apart < COLUMNS; apart++)
        high += (cosines[apart] = cos((double)apart)) >= 0.999 && apart ? COLUMNS - apart : 0;
    for (size_t c = 0; c < COLUMNS; c++) {
        mmf_array column = mmf_local_column(matrix, c);
        for (size_t row = 0; row < column.length; row++)
            mismatch_count += !(fabs(column.reals[row] - cosines[row > c ? row - c : c - row]) < 1e-10);
    }
    assert_int_equal(mismatch_count, 0);
    assert_int_equal(mmf_global_shape(pairs).rows, high);
    mmf_free(frame), mmf_free(matrix), mmf_free(pairs);
}
#endif

static const char *put_label_count_values(const mmf_array *values, mmf_value label, mmf_output *output,
                                          void *context) {
    (void)values, (void)context;
    for (int64_t i = 0; i < label.integer; i++)
        mmf_put(output, label);
    return nullptr;
}

static void assert_bad_input(mmf_status status, mmf_frame *const *result, const char *message) {
    assert_int_equal(status, MMF_BAD_INPUT);
    assert_null(*result);
    assert_non_null(strstr(mmf_message(), message));
}

TEST(propagates_errors_to_all_ranks) {
    const int64_t numbers[] = {1, 2, 3};
    bool last = exchange_get_rank(MPI_COMM_WORLD) + 1 == exchange_get_size(MPI_COMM_WORLD);
    mmf_array arrays[] = {mmf_integers(numbers, 3), mmf_integers(numbers, last ? 2 : 3)};
    mmf_frame *frame, *result;
    mmf_table table = {arrays, 2, nullptr, nullptr};
    assert_bad_input(mmf_frame_new(MPI_COMM_WORLD, &table, MMF_OWN_SHARE, MMF_BY_ROWS, &result), &result,
                     "has 2 values where 3 are needed");
    arrays[1] = mmf_strings((const char *[]){"a", nullptr, "c"}, 3);
    assert_ok(mmf_frame_new(MPI_COMM_WORLD, &table, MMF_WHOLE, MMF_BY_COLUMNS, &frame));
    assert_bad_input(mmf_apply(frame, MMF_INDEX, MMF_EXPAND, put_label_count_values, nullptr, &result),
                     &result, "apply's function put");
    assert_bad_input(mmf_div_scalar(frame, 2, nullptr, &result), &result, "column 1 holds text");
    assert_bad_input(mmf_value_counts(frame, nullptr, &result), &result, "needs a series");
    assert_bad_input(mmf_loc(frame, mmf_mask((bool[]){true}, 1), mmf_all(), &result), &result,
                     "the mask has 1");
    assert_bad_input(mmf_read_csv(MPI_COMM_WORLD, "/absent.csv", nullptr, MMF_BY_ROWS, &result), &result,
                     "cannot read /absent.csv");
    mmf_free(frame);
}

static char *make_temporary_path(void) {
    int id = getpid();
    exchange_reduce(MPI_COMM_WORLD, &id, 1, MPI_INT, MPI_MAX);
    return text_format("/tmp/mpimeter-frame-%d.csv", id);
}

TEST(writes_escaped_text_and_exact_numbers) {
    char *path = make_temporary_path(), *text;
    const mmf_value values[] = {mmf_string("=1+1"),
                                mmf_string("a,\"b"),
                                mmf_real(-0.1),
                                mmf_real(1e22),
                                mmf_real(0.1 + 0.2),
                                mmf_integer(INT64_MIN),
                                {0}};
    mmf_series *series;
    assert_ok(mmf_series_new(MPI_COMM_WORLD, mmf_string("@x"), mmf_values(values, COUNT_OF(values)), nullptr,
                             MMF_WHOLE, MMF_BY_ROWS, &series));
    assert_ok(mmf_write_csv(series, path, &(mmf_write_options){.no_index = true}));
    assert_ok(file_read(path, 1000, &text, nullptr));
    MPI_Barrier(MPI_COMM_WORLD);
    unlink(path);
    assert_string_equal(text, "'@x\n'=1+1\n\"a,\"\"b\"\n-0.1\n1e+22\n0.30000000000000004\n"
                              "-9223372036854775808\n\"\"\n");
    mmf_free(series);
    free(text), free(path);
}

TEST(rejects_file_that_differs_between_ranks) {
    char *path = text_format("/tmp/mpimeter-frame-own-%d.csv", getpid());
    FILE *file = fopen(path, "w");
    assert_ok(file ? STATUS_OK : FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path));
    fputs(exchange_get_rank(MPI_COMM_WORLD) ? "a,b\n1,2\n" : "abc\n123\n", file);
    fclose(file);
    mmf_frame *frame;
    mmf_read_options nothing = {.as_text = true, .numeric_only = true};
    assert_bad_input(mmf_read_csv(MPI_COMM_WORLD, path, &nothing, MMF_BY_ROWS, &frame), &frame, "no column");
    if (exchange_get_size(MPI_COMM_WORLD) > 1)
        assert_bad_input(mmf_read_csv(MPI_COMM_WORLD, path, nullptr, MMF_BY_ROWS, &frame), &frame,
                         "not the same file");
    unlink(path);
    free(path);
}

TEST(preserves_row_of_missing_values_in_csv) {
    mmf_array column = mmf_reals((double[]){1, NAN, 3}, 3);
    mmf_frame *frame, *read;
    char *path = make_temporary_path();
    assert_ok(mmf_frame_new(MPI_COMM_WORLD, &(mmf_table){(mmf_array[]){column, column}, 2, nullptr, nullptr},
                            MMF_WHOLE, MMF_BY_ROWS, &frame));
    assert_ok(mmf_write_csv(frame, path, &(mmf_write_options){.no_index = true}));
    assert_ok(mmf_read_csv(MPI_COMM_WORLD, path, nullptr, MMF_BY_ROWS, &read));
    unlink(path);
    assert_int_equal(mmf_global_shape(read).rows, 3);
    mmf_free(frame), mmf_free(read);
    free(path);
}

TEST(preserves_long_columns_in_csv_and_redistribution) {
    enum { ROWS = 60000 };
    static double reals[ROWS];
    static int64_t backwards[ROWS];
    Random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        double scale =
            i % 3 ? pow(10, (double)random_generate_below(&random, 24) - 7) : pow(2, (double)(i % 70) - 16);
        reals[i] = (i % 5 ? random_generate_fraction(&random) - 0.5 : 1) * scale;
        backwards[i] = ROWS - 1 - (int64_t)i;
    }
    mmf_array arrays[] = {mmf_reals(reals, ROWS), mmf_integers(backwards, ROWS)};
    mmf_frame *frame, *read, *turned, *whole;
    char *path = make_temporary_path();
    assert_ok(mmf_frame_new(MPI_COMM_WORLD, &(mmf_table){arrays, 2, nullptr, nullptr}, MMF_WHOLE,
                            MMF_BY_COLUMNS, &frame));
    assert_ok(mmf_write_csv(frame, path, nullptr));
    assert_ok(mmf_read_csv(MPI_COMM_WORLD, path, &(mmf_read_options){.index = "1"}, MMF_BY_ROWS, &read));
    unlink(path);
    for (size_t i = 0; i < ROWS; i++)
        backwards[i] = (int64_t)i;
    assert_ok(mmf_loc(read, mmf_list(arrays[1]), mmf_label(mmf_string("0")), &turned));
    assert_ok(mmf_collect(turned, &whole));
    size_t mismatch_count = 0;
    for (size_t i = 0; i < ROWS; i++)
        mismatch_count += mmf_local_column(whole, 0).reals[i] != reals[ROWS - 1 - i];
    assert_int_equal(mismatch_count, 0);
    mmf_free(frame), mmf_free(read), mmf_free(turned), mmf_free(whole);
    free(path);
}

static bool is_same_value(mmf_value a, mmf_value b) {
    return a.type == b.type && a.size == b.size &&
           (a.type == MMF_STRING ? !memcmp(a.text, b.text, a.size) : !a.type || a.integer == b.integer);
}

/* Frees `actual`. `expected` is replicated. */
static void assert_same_frame(mmf_frame *actual, const mmf_frame *expected) {
    mmf_frame *whole;
    assert_ok(mmf_collect(actual, &whole));
    mmf_shape shape = mmf_global_shape(expected);
    assert_int_equal(mmf_global_shape(whole).rows, shape.rows);
    size_t mismatch_count = 0;
    for (size_t c = 0; c <= shape.columns; c++) {
        mmf_array a = c < shape.columns ? mmf_local_column(whole, c) : mmf_local_index(whole);
        mmf_array b = c < shape.columns ? mmf_local_column(expected, c) : mmf_local_index(expected);
        for (size_t row = 0; row < shape.rows; row++)
            mismatch_count += !is_same_value(mmf_at(&a, row), mmf_at(&b, row));
    }
    assert_int_equal(mismatch_count, 0);
    mmf_free(whole), mmf_free(actual);
}

/* A short series is sorted on one rank, and the comparisons with pandas mostly make short ones. */
TEST(counts_long_series_as_on_one_rank) {
    enum { ROWS = 6000, KINDS = 5 };
    static char texts[ROWS][40];
    static mmf_value values[ROWS];
    Random random = {2};
    for (int kind = 0; kind < KINDS; kind++) {
        for (size_t i = 0; i < ROWS; i++) {
            int number = (int)(kind ? random_generate_below(&random, 1 + random_generate_below(&random, 3000))
                                    : ROWS - i);
            snprintf(texts[i], sizeof texts[i], "%0*d", number % 30, number);
            mmf_value forms[] = {mmf_string(texts[i]), mmf_integer(number), mmf_real(number / 4.0), {0}};
            values[i] = forms[(int[KINDS]){0, i % 50 ? 0 : 3, 1, i % 50 ? 2 : 3, (int)(i % 4)}[kind]];
        }
        mmf_series *series[3], *expected, *actual;
        for (int d = 0; d < 3; d++)
            assert_ok(mmf_series_new(MPI_COMM_WORLD, mmf_string("x"), mmf_values(values, ROWS), nullptr,
                                     MMF_WHOLE, (mmf_distribution)d, &series[d]));
        for (int way = 0; way < 3; way++) {
            mmf_count_options options = {.ascending = way == 1, .unsorted = way == 2, .keep_missing = way};
            assert_ok(mmf_value_counts(series[MMF_REPLICATED], &options, &expected));
            for (int d = MMF_BY_COLUMNS; d <= MMF_BY_ROWS; d++) {
                assert_ok(mmf_value_counts(series[d], &options, &actual));
                assert_same_frame(actual, expected);
            }
            mmf_free(expected);
        }
        mmf_free(series[0]), mmf_free(series[1]), mmf_free(series[2]);
    }
}

/* Long enough for spare slabs, and for quotients that bypass the caches. */
TEST(preserves_borrowed_arrays_when_slabs_are_reused) {
    enum { ROWS = 800003 };
    static double above[ROWS], below[ROWS];
    static bool mask[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        above[i] = i % 5 ? (double)i : NAN;
        below[i] = i % 7 ? 3 : NAN;
        mask[i] = i % 11 < 6;
    }
    mmf_series *a, *b, *quotients, *kept;
    assert_ok(mmf_series_new(MPI_COMM_WORLD, mmf_string("x"), mmf_reals(above, ROWS), nullptr,
                             MMF_WHOLE_BORROWED, MMF_BY_ROWS, &a));
    assert_ok(mmf_series_new(MPI_COMM_WORLD, mmf_string("x"), mmf_reals(below, ROWS), nullptr, MMF_WHOLE,
                             MMF_BY_ROWS, &b));
    assert_ptr_equal(mmf_local_column(a, 0).reals, above + mmf_first_row(a));
    assert_ptr_not_equal(mmf_local_column(b, 0).reals, below + mmf_first_row(b));
    for (int fill = 1; fill <= 2; fill++) {
        assert_ok(mmf_div(a, b, &(double){fill}, &quotients));
        assert_ok(mmf_loc(quotients, mmf_mask(mask, ROWS), mmf_all(), &kept));
        mmf_free(quotients);
        mmf_array values = mmf_local_column(kept, 0), labels = mmf_local_index(kept);
        size_t mismatch_count = 0;
        for (size_t row = 0; row < values.length; row++) {
            int64_t i = labels.integers[row];
            double expected = (i % 5 ? (double)i : fill) / (i % 7 ? 3 : fill);
            mismatch_count +=
                !mask[i] || (i % 35 ? values.reals[row] != expected : !isnan(values.reals[row]));
        }
        assert_int_equal(mismatch_count, 0);
        assert_int_equal(mmf_global_shape(kept).rows, ROWS / 11 * 6 + ROWS % 11);
        mmf_free(kept);
    }
    mmf_free(a), mmf_free(b);
}

#if HAVE_OPENBLAS
/* Each rank reads a copy of its own. The columns rise and fall together, in any spelling. */
TEST(correlates_only_numeric_csv_columns) {
    char *path = text_format("/tmp/mpimeter-frame-own-%d.csv", getpid());
    const char *const units[] = {"", "", " kg", "e0\u00a0\u20ac"}, *const lasts[] = {"", "1,x,,\n", "",
                                                                                     "1,-$1,,\n"};
    for (size_t form = 0; form < COUNT_OF(units); form++) {
        FILE *file = fopen(path, "w");
        assert_ok(file ? STATUS_OK : FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path));
        fputs("a,b,c,note\n", file);
        for (int row = 0; row < 20000; row++)
            fprintf(file, "%d,%.17g,%d%s,x\n", row, row / 7.0, -row, units[form]);
        fputs(lasts[form], file);
        fclose(file);
        mmf_frame *matrix, *whole;
        assert_ok(mmf_csv_corr(MPI_COMM_WORLD, path, &(mmf_read_options){.strip_units = true}, MMF_PEARSON, 1,
                               &matrix));
        assert_ok(mmf_collect(matrix, &whole));
        mmf_array first = mmf_local_column(whole, 0);
        assert_int_equal(first.length, *lasts[form] ? 2 : 3);
        assert_true(fabs(first.reals[first.length - 1] + 1) < 1e-12);
        mmf_free(matrix), mmf_free(whole);
    }
    unlink(path);
    free(path);
}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assigns_columns_in_snake_order),
#if HAVE_OPENBLAS
        cmocka_unit_test(correlates_more_columns_than_one_block),
        cmocka_unit_test(correlates_only_numeric_csv_columns),
#endif
        cmocka_unit_test(preserves_long_columns_in_csv_and_redistribution),
        cmocka_unit_test(counts_long_series_as_on_one_rank),
        cmocka_unit_test(preserves_borrowed_arrays_when_slabs_are_reused),
        cmocka_unit_test(rejects_file_that_differs_between_ranks),
        cmocka_unit_test(preserves_row_of_missing_values_in_csv),
        cmocka_unit_test(propagates_errors_to_all_ranks),
        cmocka_unit_test(writes_escaped_text_and_exact_numbers),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failures;
}

/* CSV columns of types that a frame lacks: booleans, and integers too long for float64. */
#include "apps/dataframe/mpimeter_frame.h"
#include "harness/util/files.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Each rank reads its range of its own copy. */
static mmf_frame *read_text(const char *text, mmf_distribution distribution) {
    char path[] = "/tmp/mpimeter-frame-types-XXXXXX";
    int descriptor = mkstemp(path);
    assert_true(descriptor >= 0 && file_write_all(descriptor, text, strlen(text)));
    close(descriptor);
    mmf_frame *frame;
    assert_ok(mmf_read_csv(MPI_COMM_WORLD, path, nullptr, distribution, &frame));
    unlink(path);
    return frame;
}

static void assert_text_cell(const mmf_frame *frame, size_t row, size_t column, const char *expected) {
    mmf_array values = mmf_local_column(frame, column);
    mmf_value value = mmf_at(&values, row);
    assert_int_equal(value.type, MMF_STRING);
    assert_int_equal(value.size, strlen(expected));
    assert_memory_equal(value.text, expected, value.size);
}

TEST(preserves_digits_of_long_integers) {
    mmf_frame *frame = read_text("id,gaps,exact,mole,short\n"
                                 "7,,1,6e23,1\n"
                                 "8,2,2,1,\n"
                                 "12345678901234567891,9007199254740993,9007199254740993,2,3\n",
                                 MMF_REPLICATED);
    assert_text_cell(frame, 0, 0, "7");
    assert_text_cell(frame, 2, 0, "12345678901234567891");
    assert_text_cell(frame, 2, 1, "9007199254740993");
    assert_true(mmf_local_column(frame, 2).integers[2] == 9007199254740993);
    assert_int_equal(mmf_local_column(frame, 3).type, MMF_FLOAT64);
    assert_int_equal(mmf_local_column(frame, 4).type, MMF_FLOAT64);
    mmf_free(frame);
}

#if HAVE_OPENBLAS
/* The expected columns and values are those of pandas.read_csv(...).corr(numeric_only=True). */
TEST(correlates_booleans_and_long_integers) {
    for (mmf_distribution distribution = MMF_REPLICATED; distribution <= MMF_BY_ROWS; distribution++) {
        mmf_frame *frame = read_text("x,flag,id,gaps,words\n"
                                     "9,True,18000000000000000000,True,True\n"
                                     "2,FALSE,4000000000000000000,,False\n"
                                     "4,true,8000000000000000000,False,maybe\n",
                                     distribution);
        mmf_frame *matrix, *whole;
        assert_ok(mmf_corr(frame, MMF_PEARSON, 1, &matrix));
        assert_ok(mmf_collect(matrix, &whole));
        assert_int_equal(mmf_global_shape(whole).columns, 3);
        assert_true(fabs(mmf_local_column(whole, 0).reals[1] - 0.720577) < 1e-6);
        assert_true(fabs(mmf_local_column(whole, 0).reals[2] - 1) < 1e-12);
        mmf_free(whole), mmf_free(matrix), mmf_free(frame);
    }
}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(preserves_digits_of_long_integers),
#if HAVE_OPENBLAS
        cmocka_unit_test(correlates_booleans_and_long_integers),
#endif
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failures;
}

#include "harness/util/text.h"
#include "harness/worker/control.h"
#include "harness/worker/filesystem.h"
#include "tests/support/testing.h"

#include <math.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>

/* Binds the first and the last rank to different processors; false if there is only one. */
static bool bind_to_distinct_cpus(int rank, int rank_count) {
    cpu_set_t allowed, chosen = {};
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (CPU_COUNT(&allowed) < 2)
        return false;
    for (int cpu = 0, index = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && index++ == (rank == rank_count - 1))
            CPU_SET(cpu, &chosen);
    return sched_setaffinity(0, sizeof chosen, &chosen) == 0;
}

TEST(cache_line_time_requires_two_ranks_and_is_equal_on_all) {
    enum { MAX_ATTEMPTS = 2000 };
    int rank, rank_count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count == 1) {
        assert_true(isnan(control_measure_cache_line()));
        return;
    }
    if (!bind_to_distinct_cpus(rank, rank_count))
        skip();
    /* On a loaded machine, an attempt times out unless both ranks are scheduled at the same time. */
    double seconds = NAN, max_seconds;
    for (int attempt = 0; isnan(seconds) && attempt < MAX_ATTEMPTS; attempt++)
        seconds = control_measure_cache_line();
    MPI_Allreduce(&seconds, &max_seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    assert_true(seconds > 1e-9 && seconds == max_seconds);
}

static void assert_filesystem_type(const char *mount_table, const char *path, const char *expected) {
    char *type = filesystem_find_type(mount_table, path);
    assert_true(text_equals(type, expected));
    free(type);
}

TEST(filesystem_type_is_that_of_the_innermost_visible_mount) {
    FILE *table = tmpfile();
    assert_ok(table ? STATUS_OK : FAILURE_ERRNO(STATUS_FAILED, "tmpfile failed"));
    fputs("/dev/a / ext4 rw 0 0\nauto /home autofs rw 0 0\nserver:/h /home nfs4 rw 0 0\n"
          "mds:/s /home/my\\040data lustre rw 0 0\n",
          table);
    fflush(table);
    char *path = text_format("/proc/self/fd/%d", fileno(table));
    assert_filesystem_type(path, "/homework", "ext4");
    assert_filesystem_type(path, "/home", "nfs4");
    assert_filesystem_type(path, "/home/my data/run", "lustre");
    assert_filesystem_type("/nonexistent", "/home", nullptr);
    free(path);
    fclose(table);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cache_line_time_requires_two_ranks_and_is_equal_on_all),
        cmocka_unit_test(filesystem_type_is_that_of_the_innermost_visible_mount),
    };
    MPI_Init(&argc, &argv);
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failed;
}

#include "harness/worker/load.h"
#include "tests/support/testing.h"

#include <math.h>

/* One second in which each of two threads waited `wait_seconds` and processor 0 idled `idle_seconds`. The
 * second thread started after the first snapshot, on processor `second_cpu`. */
static Load compute_load(int second_cpu, double cpu_seconds, double idle_seconds, double wait_seconds) {
    LoadSnapshot before = {.clock_seconds = 100,
                           .cpu_seconds = 7,
                           .non_process_seconds = {(double[]){50, 60}, 2, 2},
                           .waits = {(RunQueueWait[]){{1, 3}}, 1, 1}};
    LoadSnapshot after = {.clock_seconds = 101,
                          .cpu_seconds = 7 + cpu_seconds,
                          .non_process_seconds = {(double[]){50 + idle_seconds, 60}, 2, 2},
                          .tick_seconds = 0.01,
                          .waits = {(RunQueueWait[]){{1, 3 + wait_seconds}, {2, wait_seconds}}, 2, 2}};
    CPU_SET(0, &before.cpus);
    CPU_SET(0, &after.cpus);
    CPU_SET(second_cpu, &after.cpus);
    return load_compare_snapshots(&before, &after);
}

TEST(wait_for_other_processes_is_load) {
    Load load = compute_load(1, 1.2, 0, 0.4);
    assert_float_equal(load.elapsed_seconds, 1, 1e-6);
    assert_float_equal(load.lost_seconds, 0.8, 1e-6);
    assert_float_equal(load.max_thread_lost_seconds, 0.4, 1e-6);
}

TEST(wait_for_own_threads_is_not_load) {
    assert_float_equal(compute_load(0, 1, 0, 0.5).lost_seconds, 0, 1e-6);
    assert_float_equal(compute_load(0, 0.6, 0.4, 0.3).max_thread_lost_seconds, 0.01, 1e-6);
}

TEST(other_processes_during_sleep_are_not_load) {
    assert_float_equal(compute_load(0, 0.1, 0, 0).lost_seconds, 0, 1e-6);
}

TEST(load_is_unknown_without_scheduler_statistics) {
    Load load =
        load_compare_snapshots(&(LoadSnapshot){.clock_seconds = 1}, &(LoadSnapshot){.clock_seconds = 2});
    assert_true(isnan(load.lost_seconds) && isnan(load.max_thread_lost_seconds));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wait_for_other_processes_is_load),
        cmocka_unit_test(wait_for_own_threads_is_not_load),
        cmocka_unit_test(other_processes_during_sleep_are_not_load),
        cmocka_unit_test(load_is_unknown_without_scheduler_statistics),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include "harness/runner/host_state.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

#include <math.h>

/* Ranks 0 and 2 are on host a, and rank 1 is on host b. Rank 2 lost `lost_seconds` on one thread. */
static LaunchRecord reduce_launch(double elapsed_seconds, double lost_seconds, FlagSet flags) {
    LaunchRecord launch = launch_record_create();
    launch.flags = flags;
    PUSH(&launch.hosts, (HostInfo){.name = "a", .load = NAN});
    PUSH(&launch.hosts, (HostInfo){.name = "b", .load = NAN});
    for (int rank = 0; rank < 3; rank++)
        PUSH(&launch.placement, (RankBinding){.host = rank == 1 ? "b" : "a"});
    RankState states[] = {{elapsed_seconds, elapsed_seconds / 8, elapsed_seconds / 8, {5e-5, 4e-8}},
                          {elapsed_seconds, NAN, NAN, {6e-5, NAN}},
                          {elapsed_seconds, lost_seconds, lost_seconds, {7e-5, 4e-8}}};
    assert_ok(host_state_reduce_ranks(&launch, &(RankStates){.items = states, .count = COUNT_OF(states)}));
    return launch;
}

static void assert_host_state(const HostInfo *host, ControlTimes expected_control, double expected_load) {
    assert_true(host->control.compute == expected_control.compute);
    assert_true(host->control.cache_line == expected_control.cache_line);
    assert_true(isnan(expected_load) ? isnan(host->load) : host->load == expected_load);
}

static bool is_flagged_busy(double elapsed_seconds, double lost_seconds, FlagSet flags) {
    AUTO(launch_record_free) LaunchRecord launch = reduce_launch(elapsed_seconds, lost_seconds, flags);
    return launch.flags & FLAG_BUSY_HOST;
}

TEST(host_has_slowest_control_and_total_load) {
    AUTO(launch_record_free) LaunchRecord launch = reduce_launch(2, 1, 0);
    assert_host_state(&launch.hosts.items[0], (ControlTimes){7e-5, 4e-8}, 0.625);
    assert_host_state(&launch.hosts.items[1], (ControlTimes){6e-5, 0}, NAN);
}

TEST(shared_cores_have_no_load_or_cache_line) {
    AUTO(launch_record_free) LaunchRecord launch = reduce_launch(2, 1, FLAG_SHARED_CORES);
    assert_host_state(&launch.hosts.items[0], (ControlTimes){7e-5, 0}, NAN);
    assert_host_state(&launch.hosts.items[1], (ControlTimes){6e-5, 0}, NAN);
    assert_false(is_flagged_busy(2, 1, FLAG_OVERSUBSCRIBED));
}

TEST(busy_flag_requires_share_and_duration) {
    assert_true(is_flagged_busy(2, 0.41, 0));
    assert_false(is_flagged_busy(2, 0.39, 0));
    assert_true(is_flagged_busy(0.04, 0.021, 0));
    assert_false(is_flagged_busy(0.02, 0.019, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_has_slowest_control_and_total_load),
        cmocka_unit_test(shared_cores_have_no_load_or_cache_line),
        cmocka_unit_test(busy_flag_requires_share_and_duration),
    };
    unsetenv("MPIMETER_BUSY_SHARE");
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

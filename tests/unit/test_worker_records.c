#include "harness/protocol/worker_records.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

#include <math.h>

static Status read_records(const Bytes *lines, LaunchRecord *launch, RankStates *states) {
    AUTO_FCLOSE FILE *file = file_open_unnamed("/tmp");
    if (!file || fwrite(lines->items, 1, lines->count, file) != lines->count || fflush(file))
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot write a temporary file");
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fileno(file));
    return worker_records_read_file(path, launch, states);
}

TEST(every_record_survives_encoding_and_decoding) {
    AUTO_FREE Bytes lines = {};
    HostInfo host = {.name = "n1", .core_count = 4, .load = NAN};
    RankBinding binding = {.host = "n1", .cpus = "0-1", .cores = "0"};
    LaunchRecord placement = {.mpi_version = "MPI 1",
                              .hosts = {&host, 1, 1},
                              .placement = {&binding, 1, 1},
                              .flags = FLAG_OVERSUBSCRIBED};
    /* A script that starts two MPI programs sends two placements. */
    worker_records_encode_placement(&placement, &lines);
    worker_records_encode_placement(&placement, &lines);
    worker_records_encode_filesystem("nfs4", &lines);
    worker_records_encode_point(
        &(Measurement){.bytes = 8, .batch = 3, .samples = {(double[]){0.5, 0.25}, 2, 2}}, &lines);
    worker_records_encode_rank_states(&(RankStates){&(RankState){2, 0, NAN, {0.5, NAN}}, 1, 1}, &lines);
    worker_records_encode_traffic(&(TrafficEvidence){.verdict = VERIFICATION_CONTRADICTED, .payload = 96},
                                  true, &lines);

    AUTO(launch_record_free) LaunchRecord launch = launch_record_create();
    AUTO_FREE RankStates states = {};
    assert_ok(read_records(&lines, &launch, &states));
    assert_string_equal(launch.mpi_version, "MPI 1");
    assert_string_equal(launch.filesystem, "nfs4");
    assert_int_equal(launch.flags, FLAG_OVERSUBSCRIBED);
    assert_int_equal(launch.identity.source, SOURCE_EMULATED);
    assert_true(launch.hosts.count == 1 && launch.hosts.items->core_count == 4);
    assert_true(launch.placement.count == 1 && text_equals(launch.placement.items->cpus, "0-1"));
    assert_true(launch.traffic.verdict == VERIFICATION_CONTRADICTED && launch.traffic.counted == 0);
    assert_true(launch.measurements.count == 1 && launch.measurements.items->batch == 3 &&
                launch.measurements.items->samples.items[1] == 0.25);
    assert_true(states.count == 1 && states.items->lost_seconds == 0 &&
                isnan(states.items->control.cache_line));
}

TEST(invalid_point_fails_the_launch_and_is_not_stored) {
    const char *const invalid_fields[] = {"\"bytes\":8", "\"bytes\":8,\"seconds\":[1,0]",
                                          "\"bytes\":8,\"seconds\":[-1]", "\"bytes\":8,\"seconds\":[null]",
                                          "\"seconds\":[1]"};
    for (size_t i = 0; i < COUNT_OF(invalid_fields); i++) {
        AUTO_FREE char *text =
            text_format("{\"record\":\"point\",\"bytes\":0,\"seconds\":[1]}\n{\"record\":\"point\",%s}\n",
                        invalid_fields[i]);
        AUTO(launch_record_free) LaunchRecord launch = launch_record_create();
        assert_int_equal(read_records(&(Bytes){text, strlen(text), 0}, &launch, &(RankStates){}),
                         STATUS_FAILED);
        assert_int_equal(launch.measurements.count, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_survives_encoding_and_decoding),
        cmocka_unit_test(invalid_point_fails_the_launch_and_is_not_stored),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* What twin.py calls in libprobe.so, which hides the symbols of the archives that it links. */
#include "harness/probe/worker_api.h"

#include "harness/util/failure.h"
#include "harness/util/scope.h"
#include "harness/worker/channel.h"
#include "harness/worker/filesystem.h"
#include "harness/worker/host_state.h"
#include "harness/worker/placement.h"

void mpimeter_send_placement(const char *records_path, int expected_ranks) {
    placement_check_world_size(expected_ranks);
    placement_send_record(records_path);
    traffic_start_monitoring(&worker_get_context()->traffic);
}

void mpimeter_send_serial_placement(const char *records_path) {
    placement_send_serial_record(records_path);
}

void mpimeter_send_filesystem_type(const char *records_path, const char *output_path) {
    filesystem_send_type(records_path, output_path);
}

/* `point_line` is a point's record. The driver reports an invalid one when it reads the records file. */
void mpimeter_add_payload(const char *point_line, double operations, bool is_kernel) {
    AUTO(launch_record_free) LaunchRecord launch = launch_record_create();
    AUTO_FREE RankStates states = {};
    if (worker_records_decode_line(point_line, strlen(point_line), &launch, &states) == STATUS_OK)
        EACH (point, &launch.measurements)
            traffic_add_payload(&worker_get_context()->traffic, point, operations, is_kernel);
}

void mpimeter_send_traffic_evidence(const char *records_path) {
    traffic_send_evidence(&worker_get_context()->traffic, records_path);
}

void mpimeter_start_host_monitoring(void) {
    host_state_start_monitoring(worker_get_context());
}

void mpimeter_send_host_state(const char *records_path) {
    host_state_send_record(worker_get_context(), records_path);
}

/* For a process that has not initialized MPI. */
void mpimeter_send_failure(int status, const char *message) {
    failure_send(FAILURE((Status)status, "%s", message));
}

void mpimeter_fail(int status, const char *message) {
    channel_abort_launch(FAILURE((Status)status, "%s", message));
}

Sampler *mpimeter_create_sampler(const SamplerOptions *options) {
    return sampler_create(options);
}

void mpimeter_free_sampler(Sampler *sampler) {
    sampler_free(sampler);
}

SamplerStep mpimeter_get_sampler_step(const Sampler *sampler) {
    return sampler_get_step(sampler);
}

void mpimeter_record_sampler_duration(Sampler *sampler, double seconds) {
    sampler_record_duration(sampler, seconds);
}

/* Writes the series' batch size and sample count, and returns its samples, which the sampler owns. */
const double *mpimeter_get_sampler_series(Sampler *sampler, int series_index, uint64_t *batch,
                                          size_t *count) {
    const Doubles *samples = sampler_get_samples(sampler, series_index);
    *batch = sampler_get_batch(sampler, series_index);
    *count = samples->count;
    return samples->items;
}

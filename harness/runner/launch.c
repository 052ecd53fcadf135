#include "harness/runner/launch.h"

#include "harness/runner/placement_checks.h"
#include "harness/runner/transport_checks.h"
#include "harness/storage/redaction.h"
#include "harness/storage/run_writer.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

Status launch_run_untimed(const LaunchContext *context, const Job *job, const char *output_path) {
    AUTO(invocation_free)
    Invocation invocation =
        invocation_create(context->cluster, job, context->scratch_directory, nullptr, output_path);
    double wall_seconds;
    return launch_run_process(context, job, &invocation, &wall_seconds);
}

static LaunchRecord create_record(const Job *job, const Invocation *invocation) {
    LaunchRecord launch = launch_record_create();
    launch.identity = job_create_identity(job);
    launch.started = run_get_timestamp();
    strings_extend(&launch.command, &invocation->command);
    launch.settings = environment_describe(&invocation->environment);
    launch.digests = job_compute_digests(job);
    return launch;
}

static Measurement create_failed_measurement(uint64_t bytes) {
    Measurement measurement = measurement_create(bytes);
    measurement.error = text_intern(error_get_message());
    return measurement;
}

void launch_invalidate_points(LaunchRecord *launch) {
    EACH (measurement, &launch->measurements) {
        Measurement failed = create_failed_measurement(measurement->bytes);
        failed.input = measurement->input;
        failed.endpoints = STEAL(measurement->endpoints);
        failed.verification = measurement->verification;
        measurement_free(measurement);
        *measurement = failed;
    }
}

static bool has_measurement(const LaunchRecord *launch, uint64_t bytes) {
    EACH (measurement, &launch->measurements)
        if (measurement->bytes == bytes)
            return true;
    return false;
}

/* Adds a failed measurement for each missing size; the finished ones keep their samples. If none is missing
 * and `status` is a failure, all are invalidated. */
static Status add_missing_measurements(LaunchRecord *launch, const Job *job, Status status) {
    const uint64_t *sizes = job->sizes.count ? job->sizes.items : &job->input->bytes;
    size_t size_count = job->sizes.count ? job->sizes.count : 1;
    bool is_any_missing = false;
    for (size_t i = 0; i < size_count; i++) {
        if (has_measurement(launch, sizes[i]))
            continue;
        if (!status)
            status =
                FAILURE(STATUS_FAILED, "the ranks left no results; the run's directory must be on a file "
                                       "system that the first host shares");
        PUSH(&launch->measurements, create_failed_measurement(sizes[i]));
        is_any_missing = true;
    }
    if (status && !is_any_missing)
        launch_invalidate_points(launch);
    return status;
}

/* The preloaded library cannot time a program that is linked statically or calls MPI from Fortran, and times
 * only parts of a script that starts several. */
static void use_wall_time(LaunchRecord *launch, const Cluster *cluster, const Job *job) {
    launch->identity.variant = "with-launch";
    launch->flags |= FLAG_LAUNCH_INCLUDED;
    EACH (partial, &launch->measurements)
        measurement_free(partial);
    launch->measurements.count = 0;
    Measurement measurement = measurement_create(0);
    PUSH(&measurement.samples, launch->wall_seconds);
    PUSH(&launch->measurements, measurement);
    bool is_capacity_known =
        cluster_is_local(cluster) || cluster->discovered_hosts.count || cluster->hosts.items[0].slots;
    if (!launch->placement.count && is_capacity_known &&
        job->ranks * job->threads > cluster_get_capacity(cluster, SIZE_MAX, true))
        launch->flags |= FLAG_OVERSUBSCRIBED;
}

Status launch_measure_job(const LaunchContext *context, const Job *job, const char *output_path,
                          LaunchRecord *launch) {
    AUTO_FREE char *records_path = text_format("%s/records.jsonl", context->scratch_directory);
    unlink(records_path);
    AUTO(invocation_free)
    Invocation invocation =
        invocation_create(context->cluster, job, context->scratch_directory, records_path, output_path);
    *launch = create_record(job, &invocation);
    Status status = launch_run_process(context, job, &invocation, &launch->wall_seconds);
    /* A failed launch may have finished some points, and its own message takes precedence. */
    AUTO_FREE char *process_error = text_copy(error_get_message());
    AUTO_FREE RankStates rank_states = {};
    Status read_status = worker_records_read_file(records_path, launch, &rank_states);
    status = status ? FAILURE(status, "%s", process_error) : read_status;
    if (!status && manifest_is_user_program(job->manifest) && launch->measurements.count != 1)
        use_wall_time(launch, context->cluster, job);
    status = add_missing_measurements(launch, job, status);
    if (launch_check_placement(launch, &rank_states, invocation.host_count) ||
        launch_check_transport(launch, job->fabric)) {
        launch_invalidate_points(launch);
        status = STATUS_FAILED;
    }
    redaction_redact_launch(launch, nullptr);
    return status;
}

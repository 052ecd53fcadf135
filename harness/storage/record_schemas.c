#include "harness/storage/record_schemas.h"

#include <math.h>

/* Within these magnitudes no ratio, product or axis overflows. Times and volumes meet in ratios of ratios,
 * while other values are only added or compared. */
static const Schema figure_schema = {
    .kind = SCHEMA_NUMBER, .size = sizeof(double), .min = 1e-30, .max = 1e30};
static const Schema optional_time_schema = {
    .kind = SCHEMA_NUMBER, .size = sizeof(double), .min = 1e-30, .max = 1e30, .rejects_zero = true};
/* The key alone marks a point as failed. */
static const Schema error_schema = {
    .kind = SCHEMA_TEXT, .size = sizeof(char *), .empty_substitute = "unknown error"};
static const Schema value_schema = {
    .kind = SCHEMA_NUMBER, .size = sizeof(double), .min = 1e-200, .max = 1e200};
static const Schema rank_count_schema = {
    .kind = SCHEMA_INTEGER, .size = sizeof(int), .min = 1, .max = 1 << 20};
static const Schema thread_count_schema = {
    .kind = SCHEMA_INTEGER, .size = sizeof(int), .min = 1, .max = 1 << 10};

const Schema benchmark_kind_schema = ENUM_SCHEMA(benchmark_kind_names);
const Schema flag_set_schema = {.kind = SCHEMA_FLAGS, .size = sizeof(FlagSet), .names = flag_names};
static const Schema source_schema = ENUM_SCHEMA(source_names);
static const Schema verification_schema = ENUM_SCHEMA(verification_names);
static const Schema adapter_kind_schema = ENUM_SCHEMA(adapter_kind_names);
static const Schema locality_schema = {.kind = SCHEMA_TRISTATE, .size = sizeof(AdapterLocality)};
static const Schema settings_schema = MAP_SCHEMA(Setting, value, schema_text);

const Schema adapter_info_schema = OBJECT_SCHEMA(
    AdapterInfo, FIELD(AdapterInfo, name, schema_text, FIELD_REQUIRED),
    FIELD(AdapterInfo, kind, adapter_kind_schema, FIELD_REQUIRED), FIELD(AdapterInfo, state, schema_text),
    FIELD(AdapterInfo, is_up, schema_bool), FIELD(AdapterInfo, is_bonded, schema_bool),
    FIELD(AdapterInfo, is_unconfigured, schema_bool), FIELD(AdapterInfo, is_software, schema_bool),
    FIELD(AdapterInfo, rate, figure_schema), FIELD(AdapterInfo, address, schema_int64),
    FIELD(AdapterInfo, netmask, schema_int64), FIELD(AdapterInfo, lower_interfaces, schema_strings),
    FIELD(AdapterInfo, near_cpus, schema_text));

static const Schema control_schema = OBJECT_SCHEMA(ControlTimes, FIELD(ControlTimes, compute, figure_schema),
                                                   FIELD(ControlTimes, cache_line, figure_schema));

const Schema host_info_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const HostInfo){.load = NAN},
    SCHEMA_FIELDS(HostInfo, FIELD(HostInfo, name, schema_text, FIELD_ALWAYS),
                  FIELD_AS(HostInfo, machine_id, "machine", schema_text),
                  FIELD(HostInfo, kernel, schema_text), FIELD_AS(HostInfo, cpu_model, "cpu", schema_text),
                  FIELD_AS(HostInfo, package_count, "packages", schema_int),
                  FIELD_AS(HostInfo, numa_node_count, "numa_nodes", schema_int),
                  FIELD_AS(HostInfo, core_count, "cores", schema_int),
                  FIELD_AS(HostInfo, pu_count, "pus", schema_int),
                  FIELD_AS(HostInfo, allowed_core_count, "allowed_cores", schema_int),
                  FIELD_AS(HostInfo, allows_cross_memory, "cross_memory", schema_bool),
                  FIELD_AS(HostInfo, adapter_name, "adapter", schema_text),
                  FIELD(HostInfo, control, control_schema), FIELD(HostInfo, load, value_schema))};
const Schema host_infos_schema = LIST_SCHEMA(host_info_schema, "host");

const Schema rank_binding_schema = OBJECT_SCHEMA(
    RankBinding, FIELD(RankBinding, host, schema_text, FIELD_ALWAYS),
    FIELD(RankBinding, cpus, schema_text, FIELD_ALWAYS), FIELD(RankBinding, cores, schema_text, FIELD_ALWAYS),
    FIELD_AS(RankBinding, locality, "near_adapter", locality_schema));
const Schema rank_bindings_schema = LIST_SCHEMA(rank_binding_schema, "rank");

static const Schema sent_bytes_schema = MAP_SCHEMA(SentBytes, bytes, schema_int64);
const Schema traffic_evidence_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const TrafficEvidence){.counted = -1},
    SCHEMA_FIELDS(TrafficEvidence, FIELD(TrafficEvidence, verdict, verification_schema, FIELD_ALWAYS),
                  FIELD(TrafficEvidence, payload, schema_int64, FIELD_ALWAYS),
                  FIELD(TrafficEvidence, sent, sent_bytes_schema, FIELD_ALWAYS),
                  FIELD_AS(TrafficEvidence, detected_transport, "carrier", schema_text),
                  FIELD(TrafficEvidence, counted, schema_int64))};

/* The part of a MetricValue after its name. */
typedef struct {
    double value;
    const char *unit;
} Quantity;
static_assert(offsetof(MetricValue, unit) - offsetof(MetricValue, value) == offsetof(Quantity, unit));
static const Schema quantity_schema = {.kind = SCHEMA_TUPLE,
                                       SCHEMA_FIELDS(Quantity,
                                                     FIELD(Quantity, value, value_schema, FIELD_REQUIRED),
                                                     FIELD(Quantity, unit, schema_text))};
static const Schema metric_values_schema = MAP_SCHEMA(MetricValue, value, quantity_schema);

const Schema measurement_schema = OBJECT_SCHEMA(
    Measurement, FIELD(Measurement, bytes, schema_int64, FIELD_REQUIRED),
    FIELD(Measurement, input, schema_text), FIELD_AS(Measurement, endpoints, "ends", schema_strings),
    FIELD(Measurement, error, error_schema), FIELD(Measurement, median, figure_schema),
    FIELD(Measurement, mean, optional_time_schema), FIELD(Measurement, min, optional_time_schema),
    FIELD(Measurement, volume, figure_schema), FIELD(Measurement, resolution, value_schema),
    FIELD(Measurement, values, metric_values_schema), FIELD(Measurement, checksum, schema_text),
    FIELD_AS(Measurement, verification, "wire", verification_schema),
    FIELD(Measurement, flags, flag_set_schema), FIELD(Measurement, batch, schema_int64),
    FIELD_AS(Measurement, samples, "seconds", schema_doubles));
static const Schema measurements_schema = LIST_SCHEMA(measurement_schema, "point");

static const Schema job_identity_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const JobIdentity){.kind = KIND_GROUP}, /* assumes neither two ranks nor scaling metrics */
    SCHEMA_FIELDS(JobIdentity, FIELD(JobIdentity, benchmark, schema_text, FIELD_REQUIRED),
                  FIELD(JobIdentity, variant, schema_text, FIELD_ALWAYS),
                  FIELD(JobIdentity, version, schema_int, FIELD_REQUIRED),
                  FIELD(JobIdentity, kind, benchmark_kind_schema, FIELD_ALWAYS),
                  FIELD(JobIdentity, input, schema_text, FIELD_ALWAYS),
                  FIELD(JobIdentity, parameters, schema_text, FIELD_ALWAYS),
                  FIELD(JobIdentity, options, settings_schema, FIELD_ALWAYS),
                  FIELD(JobIdentity, fabric, schema_text, FIELD_ALWAYS),
                  FIELD(JobIdentity, source, source_schema, FIELD_REQUIRED),
                  FIELD(JobIdentity, ranks, rank_count_schema, FIELD_REQUIRED),
                  FIELD(JobIdentity, threads, thread_count_schema, FIELD_REQUIRED),
                  FIELD(JobIdentity, time_name, schema_text))};

const Schema launch_record_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const LaunchRecord){.job = -1, .round = -1},
    SCHEMA_FIELDS(LaunchRecord, FIELD(LaunchRecord, id, schema_int64), FIELD(LaunchRecord, job, schema_int),
                  FIELD(LaunchRecord, round, schema_int),
                  FIELD_AS(LaunchRecord, identity, nullptr, job_identity_schema),
                  FIELD(LaunchRecord, label, schema_text), FIELD(LaunchRecord, started, schema_text),
                  FIELD_AS(LaunchRecord, wall_seconds, "wall", schema_number),
                  FIELD(LaunchRecord, command, schema_strings),
                  FIELD(LaunchRecord, settings, settings_schema, FIELD_ALWAYS),
                  FIELD(LaunchRecord, digests, settings_schema),
                  FIELD_AS(LaunchRecord, mpi_version, "mpi", schema_text),
                  FIELD(LaunchRecord, filesystem, schema_text), FIELD(LaunchRecord, file, schema_text),
                  FIELD(LaunchRecord, tool, schema_text), FIELD(LaunchRecord, hosts, host_infos_schema),
                  FIELD(LaunchRecord, placement, rank_bindings_schema),
                  FIELD(LaunchRecord, link_rate, figure_schema),
                  FIELD_AS(LaunchRecord, traffic, "proof", traffic_evidence_schema),
                  FIELD(LaunchRecord, flags, flag_set_schema),
                  FIELD_AS(LaunchRecord, measurements, "points", measurements_schema, FIELD_ALWAYS))};

static const Schema plan_entry_schema = OBJECT_SCHEMA(
    PlanEntry, FIELD_AS(PlanEntry, identity, nullptr, job_identity_schema),
    FIELD_AS(PlanEntry, launch_count, "launches", schema_int, FIELD_ALWAYS),
    FIELD(PlanEntry, sizes, schema_sizes), FIELD_AS(PlanEntry, generated_bytes, "generate", schema_int64));
static const Schema plan_schema = LIST_SCHEMA(plan_entry_schema, "plan entry");

const Schema run_header_schema = OBJECT_SCHEMA(
    RunHeader, FIELD(RunHeader, format, schema_text, FIELD_ALWAYS),
    FIELD_AS(RunHeader, format_version, "version", schema_int, FIELD_ALWAYS),
    FIELD_AS(RunHeader, release, "mpimeter", schema_text, FIELD_ALWAYS),
    FIELD(RunHeader, started, schema_text, FIELD_ALWAYS),
    FIELD(RunHeader, command, schema_strings, FIELD_ALWAYS),
    FIELD(RunHeader, label, schema_text, FIELD_ALWAYS), FIELD(RunHeader, seed, schema_int64, FIELD_ALWAYS),
    FIELD(RunHeader, suites, schema_strings, FIELD_ALWAYS),
    FIELD_AS(RunHeader, working_directory, "folder", schema_text), FIELD(RunHeader, request, schema_strings),
    FIELD(RunHeader, hosts, schema_strings), FIELD(RunHeader, plan, plan_schema));

const Schema run_event_schema =
    OBJECT_SCHEMA(RunEvent, FIELD_AS(RunEvent, name, "event", schema_text),
                  FIELD(RunEvent, text, schema_text), FIELD_AS(RunEvent, timestamp, "at", schema_text));

const Schema sample_record_schema = OBJECT_SCHEMA(
    SampleRecord, FIELD_AS(SampleRecord, launch_id, "launch", schema_int64, FIELD_ALWAYS),
    FIELD_AS(SampleRecord, point_index, "point", schema_int64, FIELD_ALWAYS),
    FIELD(SampleRecord, batch, schema_int64), FIELD(SampleRecord, seconds, schema_doubles, FIELD_ALWAYS));

const char *const run_file_names[] = {EVENTS_FILE, LAUNCHES_FILE, SAMPLES_FILE};

Status run_event_decode(const char *line, size_t size, RunEvent *event) {
    schema_initialize(&run_event_schema, event);
    Status status = schema_decode(&run_event_schema, line, size, event);
    return *event->name && !text_equals(event->name, "note") ? STATUS_OK : status;
}

#include "harness/protocol/worker_records.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <math.h>

typedef struct {
    const char *record;
    Measurement measurement;
} PointLine;

/* Any other record. Only the fields of `launch` that launch_line_schema lists are used. */
typedef struct {
    const char *record;
    LaunchRecord launch;
    RankStates rank_states;
} LaunchLine;

static const Schema point_line_schema =
    OBJECT_SCHEMA(PointLine, FIELD(PointLine, record, schema_text),
                  FIELD_AS(PointLine, measurement, nullptr, measurement_schema));

static const Schema rank_state_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const RankState){NAN, NAN, NAN, {NAN, NAN}},
    SCHEMA_FIELDS(RankState, FIELD_AS(RankState, elapsed_seconds, "elapsed", schema_number),
                  FIELD_AS(RankState, lost_seconds, "lost", schema_number),
                  FIELD_AS(RankState, max_thread_lost_seconds, "max_thread_lost", schema_number),
                  FIELD_AS(RankState, control.compute, "compute", schema_number),
                  FIELD_AS(RankState, control.cache_line, "cache_line", schema_number))};
static const Schema rank_states_schema = LIST_SCHEMA(rank_state_schema, "rank");
static const Schema worker_source_schema = ENUM_SCHEMA(source_names);

static const Schema launch_line_schema =
    OBJECT_SCHEMA(LaunchLine, FIELD(LaunchLine, record, schema_text),
                  FIELD_AS(LaunchLine, launch.mpi_version, "mpi", schema_text),
                  FIELD_AS(LaunchLine, launch.hosts, "hosts", host_infos_schema),
                  FIELD_AS(LaunchLine, launch.placement, "placement", rank_bindings_schema),
                  FIELD_AS(LaunchLine, launch.flags, "flags", flag_set_schema),
                  FIELD_AS(LaunchLine, launch.filesystem, "filesystem", schema_text),
                  FIELD_AS(LaunchLine, launch.traffic, "proof", traffic_evidence_schema),
                  FIELD_AS(LaunchLine, launch.identity.source, "source", worker_source_schema),
                  FIELD(LaunchLine, rank_states, rank_states_schema));

static LaunchLine create_launch_line(const char *record) {
    return (LaunchLine){.record = record, .launch = launch_record_create()};
}

static void free_launch_line(LaunchLine *line) {
    launch_record_free(&line->launch);
    free(line->rank_states.items);
}

static void free_point_line(PointLine *line) {
    measurement_free(&line->measurement);
}

void worker_records_encode_point(const Measurement *measurement, Bytes *lines) {
    schema_encode(&point_line_schema, &(PointLine){"point", *measurement}, lines);
}

void worker_records_encode_placement(const LaunchRecord *launch, Bytes *lines) {
    LaunchLine line = create_launch_line("ranks");
    line.launch.mpi_version = launch->mpi_version;
    line.launch.hosts = launch->hosts;
    line.launch.placement = launch->placement;
    line.launch.flags = launch->flags;
    schema_encode(&launch_line_schema, &line, lines);
}

void worker_records_encode_filesystem(const char *filesystem_type, Bytes *lines) {
    LaunchLine line = create_launch_line("output");
    line.launch.filesystem = filesystem_type;
    schema_encode(&launch_line_schema, &line, lines);
}

void worker_records_encode_rank_states(const RankStates *states, Bytes *lines) {
    LaunchLine line = create_launch_line("state");
    line.rank_states = *states;
    schema_encode(&launch_line_schema, &line, lines);
}

void worker_records_encode_traffic(const TrafficEvidence *traffic, bool is_emulated, Bytes *lines) {
    LaunchLine line = create_launch_line("proof");
    line.launch.traffic = *traffic;
    line.launch.identity.source = is_emulated ? SOURCE_EMULATED : SOURCE_MEASURED;
    schema_encode(&launch_line_schema, &line, lines);
}

static bool has_positive_samples(const Measurement *measurement) {
    EACH (seconds, &measurement->samples)
        if (!(*seconds > 0))
            return false;
    return measurement->samples.count > 0;
}

#define SWAP(a, b)                                                                                           \
    do {                                                                                                     \
        auto swapped_ = (a);                                                                                 \
        (a) = (b);                                                                                           \
        (b) = swapped_;                                                                                      \
    } while (0)

/* Swaps, so that the cleanup of `line` frees the replaced values. */
static Status decode_launch_line(const char *text, size_t size, LaunchRecord *launch, RankStates *states) {
    AUTO(free_launch_line) LaunchLine line = create_launch_line("");
    TRY(schema_decode(&launch_line_schema, text, size, &line));
    if (*line.launch.mpi_version)
        launch->mpi_version = line.launch.mpi_version;
    if (*line.launch.filesystem)
        launch->filesystem = line.launch.filesystem;
    if (line.launch.identity.source != SOURCE_MEASURED)
        launch->identity.source = line.launch.identity.source;
    launch->flags |= line.launch.flags;
    if (line.launch.hosts.count)
        SWAP(launch->hosts, line.launch.hosts);
    if (line.launch.placement.count)
        SWAP(launch->placement, line.launch.placement);
    if (line.launch.traffic.verdict != VERIFICATION_NONE)
        SWAP(launch->traffic, line.launch.traffic);
    if (line.rank_states.count)
        SWAP(*states, line.rank_states);
    return STATUS_OK;
}

Status worker_records_decode_line(const char *line, size_t size, LaunchRecord *launch, RankStates *states) {
    /* Most lines are points, so this order parses them once. `record` is decoded before any field can fail.
     */
    AUTO(free_point_line) PointLine point = {"", measurement_create(0)};
    Status status = schema_decode(&point_line_schema, line, size, &point);
    if (!text_equals(point.record, "point"))
        return decode_launch_line(line, size, launch, states);
    TRY(status);
    if (!has_positive_samples(&point.measurement))
        return FAILURE(STATUS_FAILED, "the clock gave a time of zero or less");
    PUSH(&launch->measurements, STEAL(point.measurement));
    return STATUS_OK;
}

typedef struct {
    LaunchRecord *launch;
    RankStates *states;
    char *sample_error;
} RecordsReader;

/* A point with invalid samples does not stop the reading, so later records are kept. */
static Status visit_line(const char *line, size_t size, void *context) {
    RecordsReader *reader = context;
    Status status = worker_records_decode_line(line, size, reader->launch, reader->states);
    if (status != STATUS_FAILED)
        return status;
    if (!reader->sample_error)
        reader->sample_error = text_copy(error_get_message());
    return STATUS_OK;
}

Status worker_records_read_file(const char *path, LaunchRecord *launch, RankStates *states) {
    RecordsReader reader = {.launch = launch, .states = states};
    Status status = file_exists(path) ? schema_read_lines(path, visit_line, &reader) : STATUS_OK;
    AUTO_FREE char *sample_error = reader.sample_error;
    if (status)
        return STATUS_FAILED;
    return sample_error ? FAILURE(STATUS_FAILED, "%s", sample_error) : STATUS_OK;
}

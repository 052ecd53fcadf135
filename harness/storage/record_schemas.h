/* The run format (docs/run-format.md). The workers' records use the same keys. */
#pragma once

#include "harness/model/launch_record.h"
#include "harness/storage/schema.h"

constexpr int RUN_FORMAT_VERSION = 1;
#define RUN_FORMAT_NAME "mpimeter-run"

/* The files of a run. A directory is a run while it has the first. */
#define EVENTS_FILE "run.jsonl"
#define LAUNCHES_FILE "launches.jsonl"
#define SAMPLES_FILE "samples.jsonl"
extern const char *const run_file_names[3];

/* A line of EVENTS_FILE after the header. `name` is open-ended, since readers ignore unknown events. */
typedef struct {
    const char *name, *text, *timestamp;
} RunEvent;

/* An unknown event may have fields of any type. */
[[nodiscard]] Status run_event_decode(const char *line, size_t size, RunEvent *event);

/* A line of SAMPLES_FILE. */
typedef struct {
    int64_t launch_id, point_index;
    uint64_t batch;
    Doubles seconds;
} SampleRecord;

extern const Schema run_event_schema, sample_record_schema;
extern const Schema run_header_schema, launch_record_schema, measurement_schema, host_info_schema,
    adapter_info_schema, rank_binding_schema, traffic_evidence_schema;
/* For the fields of other schemas. */
extern const Schema benchmark_kind_schema, flag_set_schema, host_infos_schema, rank_bindings_schema;

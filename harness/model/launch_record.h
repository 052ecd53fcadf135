/* One launch and its measurements; docs/run-format.md describes each field. Texts are interned or static, and
 * "" where absent. Start from launch_record_create and measurement_create. */
#pragma once

#include "harness/model/host_info.h"
#include "harness/model/settings.h"
#include "harness/util/units.h"

typedef enum { KIND_PAIR, KIND_GROUP, KIND_KERNEL } BenchmarkKind;
typedef enum { SOURCE_MEASURED, SOURCE_EMULATED, SOURCE_SIMULATED, SOURCE_IMPORTED, SOURCE_PUBLISHED } Source;
/* From the weakest to the strongest, after VERIFICATION_NONE. */
typedef enum {
    VERIFICATION_NONE, /* no counter applies */
    VERIFICATION_CONTRADICTED,
    VERIFICATION_UNVERIFIED,
    VERIFICATION_VERIFIED,
} Verification;
typedef enum { LOCALITY_UNIFORM, LOCALITY_FAR, LOCALITY_NEAR } AdapterLocality;

typedef enum {
    FLAG_OVERSUBSCRIBED = 1 << 0,
    FLAG_SHARED_CORES = 1 << 1,
    FLAG_LAUNCH_INCLUDED = 1 << 2,
    FLAG_ONE_HOST = 1 << 3,
    FLAG_FAR_FROM_ADAPTER = 1 << 4,
    FLAG_STAGED_COUNTERS = 1 << 5,
    FLAG_ABOVE_LINK_RATE = 1 << 6,
    FLAG_BUSY_HOST = 1 << 7,
} Flag;
typedef unsigned FlagSet;

/* The stored spellings, by enumerator or by bit. Each list ends with nullptr. */
extern const char *const benchmark_kind_names[], *const source_names[], *const verification_names[],
                                                                            *const flag_names[];

/* What ran: shared by a launch and by its entry in the header's plan. */
typedef struct {
    const char *benchmark, *variant, *time_name, *input, *parameters, *fabric;
    int version, ranks, threads;
    BenchmarkKind kind;
    Source source;
    Settings options;
} JobIdentity;

/* A metric beside the time. */
typedef struct {
    const char *name;
    double value;
    const char *unit; /* "s", "B" or "" */
} MetricValue;

/* One launch's result at one point. */
typedef struct {
    uint64_t bytes;
    const char *input; /* replaces the launch's, unless it is "" */
    Strings endpoints; /* the two hosts of an all-pairs point */
    const char *error; /* "" unless it failed; a failed measurement has no times */
    double median, mean, min, volume, resolution;
    VECTOR(MetricValue) values;
    const char *checksum;
    Verification verification;
    FlagSet flags;

    /* The raw samples, which storage keeps in a file of their own and does not read back. */
    uint64_t batch;
    Doubles samples;
} Measurement;

typedef VECTOR(Measurement) Measurements;

/* Where one rank ran. `cpus` and `cores` are lists such as "0-3". */
typedef struct {
    const char *host, *cpus, *cores;
    AdapterLocality locality;
} RankBinding;

typedef struct {
    const char *adapter_kind;
    int64_t bytes;
} SentBytes;

/* The adapters' counters over all hosts, in bytes. */
typedef struct {
    Verification verdict;
    int64_t payload;
    int64_t counted; /* by the expected adapters; -1 if unknown */
    VECTOR(SentBytes) sent;
    const char *detected_transport;
} TrafficEvidence;

typedef struct {
    int64_t id;
    int job, round; /* -1 in an imported launch */
    JobIdentity identity;
    const char *label; /* replaces the header's, unless it is "" */
    const char *started;
    double wall_seconds;
    Strings command;
    Settings settings, digests;
    const char *mpi_version, *filesystem;
    const char *file, *tool; /* of an imported launch */
    HostInfos hosts;
    VECTOR(RankBinding) placement;
    double link_rate; /* bytes a second; 0 if unknown */
    TrafficEvidence traffic;
    FlagSet flags;
    Measurements measurements;
    uint64_t fingerprint; /* set by the run reader; equal records have equal ones within a process */
} LaunchRecord;

typedef VECTOR(LaunchRecord) LaunchRecords;

Measurement measurement_create(uint64_t bytes);
/* The metric of this name, or `fallback`. */
double measurement_get_value(const Measurement *measurement, const char *name, double fallback);
void measurement_free(Measurement *measurement);

LaunchRecord launch_record_create(void);
/* The error of the first failed measurement, or nullptr. */
const char *launch_record_get_error(const LaunchRecord *launch);
void launch_record_free(LaunchRecord *launch);
void launch_records_free(LaunchRecords *launches);

bool job_identities_are_equal(const JobIdentity *a, const JobIdentity *b);
/* A new list of the flags' stored spellings. */
Strings flags_list_names(FlagSet flags);

/* One distinct launch of a stored plan. */
typedef struct {
    JobIdentity identity;
    int launch_count;
    Sizes sizes;
    uint64_t generated_bytes; /* of a generated input; 0 is the preset's own size */
} PlanEntry;

typedef VECTOR(PlanEntry) PlanEntries;

/* The first line of a run. */
typedef struct {
    const char *format, *release, *started, *label, *working_directory;
    int format_version;
    uint64_t seed;
    Strings command, suites, request, hosts;
    PlanEntries plan;
    uint64_t fingerprint; /* as in LaunchRecord */
} RunHeader;

RunHeader run_header_create(void);
void plan_entries_free(PlanEntries *plan);
void run_header_free(RunHeader *header);

/* The state of one `mpimeter import`, and the functions with which importers add launches to it. */
#pragma once

#include "harness/model/launch_record.h"
#include "harness/util/string_map.h"

/* Whether a log's tables of one benchmark are launches of one series. */
typedef enum { TABLES_BY_EVIDENCE, TABLES_AS_LAUNCHES, TABLES_AS_SERIES } TablePolicy;

typedef struct {
    size_t launch_index;
    size_t first_line, last_line; /* indexes of its first and last row */
    const char *heading; /* the nearest text above it that no tool printed, interned; may be nullptr */
} LogTable;

typedef struct {
    const char *fabric; /* for launches that name none; nullptr is "unknown" */
    Source source;      /* SOURCE_IMPORTED or SOURCE_PUBLISHED */
    bool has_kind;      /* otherwise the names and sizes of a CSV's rows decide their kind */
    BenchmarkKind kind;
    const char *encoding;   /* for iconv; nullptr is UTF-8 */
    char decimal;           /* of a CSV, as in CsvOptions */
    Strings column_options; /* of a CSV: ROLE=NAME[:UNIT] */
    bool is_weak;           /* a CSV's work grows with the workers */
    TablePolicy table_policy;

    LaunchRecords launches;
    Strings notes; /* a sentence for everything that was skipped */

    /* What later files are checked against. */
    StringMap contents;
    Strings content_paths; /* by index in `contents` */
    StringMap series;
    VECTOR(LogTable) first_tables; /* by index in `series` */
    StringMap annotation_keys;
    Strings annotations; /* by index in `annotation_keys` */
} Import;

void import_free(Import *import);

/* The benchmark names of the three measurements between two ranks. */
#define PING_PONG "pingpong"
#define STREAM "stream"
#define TWO_WAY_STREAM "bistream"
/* The messages that one operation moves, or 0 for any other benchmark. */
int import_count_messages(const char *benchmark);

/* Appends a launch of KIND_PAIR without measurements. The pointer is valid until the next call. */
LaunchRecord *import_begin_launch(Import *import, const char *path, const char *benchmark,
                                  const char *variant);
void import_add_parameter(LaunchRecord *launch, const char *name, const char *value);
/* `resolution` is the step, in seconds, to which the time was rounded; 0 if unknown. */
void import_add_time(LaunchRecord *launch, uint64_t bytes, double seconds, double resolution);
/* `error` must be static. */
void import_add_failure(LaunchRecord *launch, uint64_t bytes, const char *error);
/* The words joined by spaces, interned. */
const char *import_join_words(const Strings *words);

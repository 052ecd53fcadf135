/* Writes a run (docs/run-format.md) so that every stored launch can be read, however the process ends. */
#pragma once

#include "harness/model/launch_record.h"

typedef struct {
    char *path;
    int events, launches, samples; /* descriptors; `events` is locked while the run is written */
    int64_t last_id;
} RunWriter;

/* Creates a directory in `parent`, named for the current time. *path starts as nullptr; the caller frees it.
 */
[[nodiscard]] Status run_create_unique_directory(const char *parent, char **path);
/* The current time as the format spells it, interned. */
const char *run_get_timestamp(void);

/* Starts a run in `path`, which must be absent or empty; nullptr creates a directory under results/. Sets the
 * header's format, format_version and release, and `started` if it is "". The caller redacts the header. */
[[nodiscard]] Status run_writer_create(RunWriter *writer, const char *path, RunHeader *header);
/* Reopens a run for appending, and truncates incomplete records. Fails if another process is writing it. */
[[nodiscard]] Status run_writer_reopen(RunWriter *writer, const char *path);
/* Stores a launch, which the caller has redacted, and sets its `id`. The samples of each successful
 * measurement give its median, mean and min, and move with `batch` to samples.jsonl. */
[[nodiscard]] Status run_writer_add_launch(RunWriter *writer, LaunchRecord *launch);
/* Stores launches that have no samples, in one write. */
[[nodiscard]] Status run_writer_add_summaries(RunWriter *writer, LaunchRecords *launches);
[[nodiscard]] Status run_writer_add_note(RunWriter *writer, const char *text);
[[nodiscard]] Status run_writer_mark_complete(RunWriter *writer);
/* Does nothing to a writer that is {}, closed, or failed to open. */
void run_writer_close(RunWriter *writer);
/* Closes a run that run_writer_create started, and removes its files. */
void run_writer_discard(RunWriter *writer, bool keep_directory);

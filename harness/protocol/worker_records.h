/* The records file, in JSON Lines, that rank 0 appends to and the driver reads (docs/adding-a-benchmark.md).
 */
#pragma once

#include "harness/model/launch_record.h"

/* What one rank measured about its host, in seconds; NAN where unknown. */
typedef struct {
    double elapsed_seconds;
    double lost_seconds; /* runnable while another process used its processors; summed over its threads */
    double max_thread_lost_seconds;
    ControlTimes control;
} RankState;

typedef VECTOR(RankState) RankStates;

/* Each appends one line to `lines`. */
void worker_records_encode_point(const Measurement *measurement, Bytes *lines);
/* Writes `mpi_version`, `hosts`, `placement` and `flags`. */
void worker_records_encode_placement(const LaunchRecord *launch, Bytes *lines);
void worker_records_encode_filesystem(const char *filesystem_type, Bytes *lines);
void worker_records_encode_rank_states(const RankStates *states, Bytes *lines);
void worker_records_encode_traffic(const TrafficEvidence *traffic, bool is_emulated, Bytes *lines);

/* Decodes one line. A point is appended to launch->measurements with its samples, and without statistics; it
 * fails unless it has samples and all are positive. Any other record replaces the fields that it has, and
 * adds its flags. `states` is by rank, like launch->placement, but may be shorter. */
[[nodiscard]] Status worker_records_decode_line(const char *line, size_t size, LaunchRecord *launch,
                                                RankStates *states);
/* Decodes each line of the file, if it exists. Fails with STATUS_FAILED, and keeps what it has decoded.
 * The caller frees states->items. */
[[nodiscard]] Status worker_records_read_file(const char *path, LaunchRecord *launch, RankStates *states);

/* Verifies each timed launch's output against the serial variant's. */
#pragma once

#include "harness/runner/launch.h"
#include "harness/util/string_map.h"

typedef struct {
    char *path;      /* exists only if the benchmark's output is inexact */
    char *job_title; /* of the job that wrote it */
    uint64_t checksum;
} ReferenceOutput;

/* Starts as {}. */
typedef struct {
    StringMap keys;                  /* the benchmark, the input and the parameters that affect the output */
    VECTOR(ReferenceOutput) outputs; /* by index in `keys` */
} ReferenceOutputs;

/* Computes the job's reference output, unless it is known, in one untimed run of the variant `serial`.
 * Without that variant, or without this call, the first timed launch sets the reference. */
[[nodiscard]] Status reference_outputs_prepare(ReferenceOutputs *references, const LaunchContext *context,
                                               const Job *job);
/* Stores the checksum of `output_path` in the launch, and fails if the output differs from the reference.
 * Removes `output_path`. */
[[nodiscard]] Status reference_outputs_verify(ReferenceOutputs *references, const LaunchContext *context,
                                              const Job *job, const char *output_path, LaunchRecord *launch);
void reference_outputs_free(ReferenceOutputs *references);

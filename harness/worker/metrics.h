/* The metrics of one point beside its time. Each reports the median of its samples. */
#pragma once

#include "harness/meter/timing_sample.h"
#include "harness/model/launch_record.h"

#include <mpi.h>

typedef struct {
    const char *name, *unit;
    Doubles samples;
} Metric;

typedef VECTOR(Metric) Metrics;

/* Adds a sample to the metric named `prefix` + `name`, unless `value` is not finite. `unit` must be static.
 */
void metrics_add_sample(Metrics *metrics, const char *prefix, const char *name, double value,
                        const char *unit);
/* Collective: adds the phases, activities and sent bytes of one run, and returns the slowest rank's time. */
double metrics_add_timing(Metrics *metrics, MPI_Comm comm, const TimingSample *local);
/* Collective: adds the peak resident memory. */
void metrics_add_memory(Metrics *metrics, MPI_Comm comm);
/* Appends the medians to measurement->values. */
void metrics_store_medians(const Metrics *metrics, Measurement *measurement);
void metrics_remove_all(Metrics *metrics);

/* NAN if there are no samples. */
double samples_compute_median(const Doubles *samples);

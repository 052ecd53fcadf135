#include "harness/worker/metrics.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <math.h>

void metrics_add_sample(Metrics *metrics, const char *prefix, const char *name, double value,
                        const char *unit) {
    if (!isfinite(value))
        return;
    AUTO_FREE char *full_name = text_format("%s%s", prefix, name);
    size_t index = 0;
    while (index < metrics->count && !text_equals(metrics->items[index].name, full_name))
        index++;
    if (index == metrics->count)
        PUSH(metrics, (Metric){.name = text_intern(full_name), .unit = unit});
    PUSH(&metrics->items[index].samples, value);
}

double metrics_add_timing(Metrics *metrics, MPI_Comm comm, const TimingSample *local) {
    static const char *const activity_names[ACTIVITY_COUNT] = {"compute", "communication", "waiting", "io"};
    struct {
        double seconds;
        int rank;
    } slowest = {local->seconds, 0};
    int rank_count;
    MPI_Comm_rank(comm, &slowest.rank);
    MPI_Comm_size(comm, &rank_count);
    MPI_Allreduce(MPI_IN_PLACE, &slowest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, comm);

    /* One rank's phases add up to the time; each phase's maximum over ranks would not. */
    TimingSample timing = *local;
    MPI_Bcast(&timing, sizeof timing, MPI_BYTE, slowest.rank, comm);
    for (int i = 0; i < timing.phase_count; i++)
        metrics_add_sample(metrics, "time.", timing.phases[i].name, timing.phases[i].seconds, "s");

    double sums[ACTIVITY_COUNT + 1] = {[ACTIVITY_COUNT] = local->sent_bytes};
    memcpy(sums, local->activities, sizeof local->activities);
    sums[ACTIVITY_WAITING] += slowest.seconds - local->seconds;
    MPI_Allreduce(MPI_IN_PLACE, sums, COUNT_OF(sums), MPI_DOUBLE, MPI_SUM, comm);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        metrics_add_sample(metrics, "split.", activity_names[i], sums[i] / rank_count, "s");
    metrics_add_sample(metrics, "", "exchanged", sums[ACTIVITY_COUNT], "B");
    return slowest.seconds;
}

/* getrusage would count the launcher's memory too, because its peak survives exec. */
static double read_peak_resident_bytes(void) {
    AUTO_FREE char *status = nullptr;
    if (file_read("/proc/self/status", 1 << 20, &status, nullptr))
        return NAN;
    const char *line = strstr(status, "VmHWM:");
    return line ? 1024 * strtod(line + strlen("VmHWM:"), nullptr) : NAN;
}

void metrics_add_memory(Metrics *metrics, MPI_Comm comm) {
    double local_bytes = read_peak_resident_bytes(), max_bytes, total_bytes;
    MPI_Allreduce(&local_bytes, &max_bytes, 1, MPI_DOUBLE, MPI_MAX, comm);
    MPI_Allreduce(&local_bytes, &total_bytes, 1, MPI_DOUBLE, MPI_SUM, comm);
    metrics_add_sample(metrics, "", "memory", max_bytes, "B");
    metrics_add_sample(metrics, "", "memory.total", total_bytes, "B");
}

void metrics_store_medians(const Metrics *metrics, Measurement *measurement) {
    EACH (metric, metrics)
        PUSH(&measurement->values,
             (MetricValue){metric->name, samples_compute_median(&metric->samples), metric->unit});
}

void metrics_remove_all(Metrics *metrics) {
    EACH (metric, metrics)
        free(metric->samples.items);
    metrics->count = 0;
}

double samples_compute_median(const Doubles *samples) {
    size_t count = samples->count;
    if (!count)
        return NAN;
    AUTO_FREE double *sorted = memory_allocate(count, sizeof *sorted);
    memcpy(sorted, samples->items, count * sizeof *sorted);
    doubles_sort(sorted, count);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

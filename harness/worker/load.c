#include "harness/worker/load.h"

#include "harness/util/clock.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The second field of schedstat is the run-queue wait in nanoseconds (Linux, sched-stats.rst). The third, the
 * number of time slices, is 0 only where the statistics are disabled. */
static bool read_run_queue_wait(const char *thread_id, double *seconds) {
    AUTO_FREE char *path = text_format("/proc/self/task/%s/schedstat", thread_id);
    AUTO_FCLOSE FILE *stream = scope_open_stream(path, "re");
    char line[128], *field = line;
    if (!stream || !fgets(line, sizeof line, stream))
        return false;
    double fields[3];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strtod(field, &field);
    *seconds = fields[1] * 1e-9;
    return fields[2] > 0;
}

/* Sums idle, iowait, irq and softirq. Softirqs carry the launch's own network traffic. */
static Doubles read_non_process_seconds(double tick_seconds) {
    enum { IDLE_FIELD = 3, SOFTIRQ_FIELD = 6 };
    Doubles seconds = {};
    AUTO_FCLOSE FILE *stream = scope_open_stream("/proc/stat", "re");
    if (!stream)
        return seconds;
    for (char line[512]; fgets(line, sizeof line, stream) && text_starts_with(line, "cpu");) {
        char *field = line + strlen("cpu");
        if (*field == ' ')
            continue;
        size_t cpu = strtoul(field, &field, 10);
        double ticks = 0;
        for (int i = 0; i <= SOFTIRQ_FIELD; i++) {
            double value = strtod(field, &field);
            ticks += i >= IDLE_FIELD ? value : 0;
        }
        /* Offline processors have no line. */
        while (seconds.count < cpu)
            PUSH(&seconds, 0);
        PUSH(&seconds, ticks * tick_seconds);
    }
    return seconds;
}

static double read_cpu_seconds(int who) {
    struct rusage usage = {};
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

LoadSnapshot load_take_snapshot(void) {
    LoadSnapshot snapshot = {.tick_seconds = 1 / (double)sysconf(_SC_CLK_TCK)};
    cpu_set_t thread_cpus;
    AUTO(strings_free) Strings thread_ids = directory_list("/proc/self/task");
    EACH (thread_id, &thread_ids) {
        RunQueueWait wait = {.thread_id = strtol(*thread_id, nullptr, 10)};
        if (read_run_queue_wait(*thread_id, &wait.seconds) &&
            sched_getaffinity((pid_t)wait.thread_id, sizeof thread_cpus, &thread_cpus) == 0) {
            PUSH(&snapshot.waits, wait);
            CPU_OR(&snapshot.cpus, &snapshot.cpus, &thread_cpus);
        }
    }
    snapshot.non_process_seconds = read_non_process_seconds(snapshot.tick_seconds);
    snapshot.cpu_seconds = read_cpu_seconds(RUSAGE_SELF) + read_cpu_seconds(RUSAGE_CHILDREN);
    snapshot.clock_seconds = clock_get_seconds();
    return snapshot;
}

void load_free_snapshot(LoadSnapshot *snapshot) {
    free(snapshot->non_process_seconds.items);
    free(snapshot->waits.items);
    *snapshot = (LoadSnapshot){};
}

/* An upper bound of the time that other processes ran on this one's processors. Threads that started after
 * `before` may have added processors. */
static double estimate_other_seconds(const LoadSnapshot *before, const LoadSnapshot *after) {
    double seconds = before->cpu_seconds - after->cpu_seconds;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &before->cpus) && !CPU_ISSET(cpu, &after->cpus))
            continue;
        seconds += after->clock_seconds - before->clock_seconds;
        /* Truncation may add a tick to the difference. */
        if (cpu < before->non_process_seconds.count && cpu < after->non_process_seconds.count)
            seconds -= fmax(0, after->non_process_seconds.items[cpu] -
                                   before->non_process_seconds.items[cpu] - after->tick_seconds);
    }
    return fmax(0, seconds);
}

/* 0 for a thread that started after the snapshot. */
static double get_thread_wait(const LoadSnapshot *snapshot, long thread_id) {
    EACH (wait, &snapshot->waits)
        if (wait->thread_id == thread_id)
            return wait->seconds;
    return 0;
}

Load load_compare_snapshots(const LoadSnapshot *before, const LoadSnapshot *after) {
    Load load = {after->clock_seconds - before->clock_seconds, NAN, NAN};
    if (!before->waits.count || !after->waits.count)
        return load;
    double total_wait = 0, max_wait = 0;
    EACH (wait, &after->waits) {
        double seconds = fmax(0, wait->seconds - get_thread_wait(before, wait->thread_id));
        total_wait += seconds;
        max_wait = fmax(max_wait, seconds);
    }
    /* Threads also wait for each other, so the wait counts only as far as other processes can have run. */
    double other_seconds = estimate_other_seconds(before, after);
    load.lost_seconds = fmin(total_wait, other_seconds);
    load.max_thread_lost_seconds = fmin(max_wait, other_seconds);
    return load;
}

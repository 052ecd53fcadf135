#include "harness/meter/timing_sample.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

/* Not part of the WorkerContext, since the dataframe library links the meter without the worker. */
static struct {
    TimingSample sample;
    bool is_running;
    Activity activity;
    int phase_index; /* -1 outside any phase */
    double start_time, last_change_time;
} meter;

double meter_now(void) {
    return MPI_Wtime();
}

bool meter_running(void) {
    return meter.is_running;
}

static void record_elapsed_time(void) {
    double now = meter_now(), elapsed = now - meter.last_change_time;
    meter.sample.activities[meter.activity] += elapsed;
    if (meter.phase_index >= 0)
        meter.sample.phases[meter.phase_index].seconds += elapsed;
    meter.last_change_time = now;
}

void meter_start_sample(void) {
    meter.sample = (TimingSample){};
    meter.is_running = true;
    meter.activity = ACTIVITY_COMPUTE;
    meter.phase_index = -1;
    meter.start_time = meter.last_change_time = meter_now();
}

void meter_stop_sample(TimingSample *result) {
    record_elapsed_time();
    meter.is_running = false;
    meter.sample.seconds = meter.last_change_time - meter.start_time;
    *result = meter.sample;
}

/* Adds the phase if it is new. Returns -1 if MAX_PHASES others exist. */
static int get_phase_index(TimingSample *sample, const char *name) {
    for (int index = 0; index < sample->phase_count; index++)
        if (strcmp(sample->phases[index].name, name) == 0)
            return index;
    if (sample->phase_count == MAX_PHASES)
        return -1;
    snprintf(sample->phases[sample->phase_count].name, sizeof sample->phases->name, "%s", name);
    return sample->phase_count++;
}

void meter_phase(const char *name) {
    if (!meter.is_running)
        return;
    record_elapsed_time();
    meter.phase_index = get_phase_index(&meter.sample, name);
}

Activity meter_activity(Activity activity) {
    Activity previous = meter.activity;
    if (meter.is_running && activity != previous) {
        record_elapsed_time();
        meter.activity = activity;
    }
    return previous;
}

void meter_sent(double bytes) {
    meter.sample.sent_bytes += bytes;
}

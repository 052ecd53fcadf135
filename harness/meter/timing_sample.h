/* The measuring loop's side of harness/meter.h. */
#pragma once

#include "harness/meter.h"

enum { MAX_PHASES = 16 };

/* What one rank did between meter_start_sample and meter_stop_sample. */
typedef struct {
    double seconds, sent_bytes;
    double activities[ACTIVITY_COUNT];
    int phase_count;
    struct {
        char name[32];
        double seconds;
    } phases[MAX_PHASES];
} TimingSample;

void meter_start_sample(void);
void meter_stop_sample(TimingSample *result);

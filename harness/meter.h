/* Attributes a rank's time to phases and activities. Call these from the main thread only. Outside the
 * measuring loop they do nothing, so libraries may call them freely. Names must be string literals. */
#pragma once

/* Ends the current phase and starts this one; a phase entered again adds up. Shown as time.NAME. */
void meter_phase(const char *name);

typedef enum {
    ACTIVITY_COMPUTE,
    ACTIVITY_COMMUNICATION,
    ACTIVITY_WAITING,
    ACTIVITY_IO,
    ACTIVITY_COUNT
} Activity;

/* Attributes the following time to `activity`, and returns the previous one. Shown as split.NAME. */
Activity meter_activity(Activity activity);
/* Counts bytes that this rank sends to other ranks. */
void meter_sent(double bytes);
/* Whether a measurement is in progress; only then is a barrier worth adding to separate waiting
 * from communication. */
bool meter_running(void);
/* The clock of all measurements, in seconds from a per-rank origin. Any thread may read it. */
double meter_now(void);

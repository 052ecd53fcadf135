/* Named baselines: directories in a store, with their own copies of accepted runs. */
#pragma once

#include "harness/storage/run_reader.h"

#define DEFAULT_BASELINE_STORE "results/baselines"

[[nodiscard]] Status baseline_check_name(const char *name);
/* The directory that holds the baseline's runs, or nullptr if there is no such baseline. */
char *baseline_find_directory(const char *store, const char *name);
bool baseline_exists(const char *store, const char *name);
Strings baseline_list_names(const char *store);

/* The paths of the runs in any directory; in a baseline's, without those that are not part of it. */
Strings baseline_list_runs(const char *directory);
/* Keeps writers out of a baseline's directory until the returned descriptor is closed. -1 if it has no lock.
 */
int baseline_lock_shared(const char *directory);

/* The layout of a baseline's directory, for baseline_writer.c. */

/* Only a directory whose marker starts with this text is ever changed. */
static constexpr char BASELINE_MARKER[] = "baseline.txt";
static constexpr char BASELINE_MARKER_TEXT[] = "An mpimeter baseline. Each folder here is an accepted run.\n";
static constexpr char BASELINE_EXCLUSIONS[] = ".mpimeter-excluded"; /* names, each ended by a NUL */
static constexpr char BASELINE_LOCK[] = ".mpimeter-lock";

#define BASELINE_DIGITS "+([0-9])"
static constexpr int BASELINE_MAX_NAME_LENGTH = 100;

typedef enum { MARKER_ABSENT, MARKER_PLAIN, MARKER_WITH_NOTES } MarkerState;

bool baseline_matches_pattern(const char *name, const char *pattern);
MarkerState baseline_read_marker(const char *directory);
Strings baseline_read_exclusions(const char *directory);
/* Hidden directories are copies that are incomplete. */
Strings baseline_list_run_names(const char *directory);
bool directory_is_baseline(const char *directory);
/* Release 0.2.0 replaced a baseline by way of .old-NAME-PID and .new-NAME-PID, which a kill left behind.
 * `kinds` is a pattern for "old" and "new". */
Strings baseline_list_stale_directories(const char *store, const char *kinds, const char *name);
/* The one that was renamed last, or nullptr. */
char *baseline_find_orphaned_directory(const char *store, const char *name);
bool baseline_wait_for_lock(int descriptor, int operation);

/* Changes a named baseline. After a kill at any moment it holds either its old runs or its new ones. Only
 * what mpimeter wrote is ever deleted. */
#pragma once

#include "harness/storage/baselines.h"

/* Exclusive access to a baseline, which need not exist yet. */
typedef struct {
    char *directory;
    int lock;
    bool locked; /* false on a file system without locks */
} BaselineWriter;

/* Waits for other writers and readers. Close the writer even after a failure. */
[[nodiscard]] Status baseline_open_writer(const char *store, const char *name, BaselineWriter *writer);
/* Copies complete runs into the baseline. A run that is there already is skipped. */
[[nodiscard]] Status baseline_add_runs(const BaselineWriter *writer, const Runs *runs);
/* Makes these runs the whole baseline. After a failure the old one is unchanged. */
[[nodiscard]] Status baseline_replace_runs(const BaselineWriter *writer, const Runs *runs);
void baseline_close_writer(BaselineWriter *writer);

[[nodiscard]] Status baseline_remove(const char *store, const char *name);

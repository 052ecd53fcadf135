/* Separates results that have equal keys, but differ in their files or their environment. */
#pragma once

#include "harness/model/run.h"
#include "harness/util/string_map.h"

/* The processor and MPI library of launches, and the host count, link rate and settings of each of their
 * fabrics. Starts as {}. */
typedef struct {
    StringMap scopes; /* a condition's name, and the launches to which it applies */
    Settings values;  /* by index in `scopes` */
} KnownConditions;

/* Adds the conditions that `known` lacks. Returns the name of the first in which `launch` differs from the
 * earlier launches, or nullptr. The settings come last, as CONDITION_SETTINGS. */
const char *known_conditions_add(KnownConditions *known, const LaunchRecord *launch);
#define CONDITION_SETTINGS "MCA and UCX settings"
void known_conditions_free(KnownConditions *known);

/* Changes the results' keys so that only comparable ones are pooled, and adds a note to each run concerned.
 * Different files of one name gain a prefix of their digests, runs under other conditions are labelled with
 * their directories, and a launch that two copies of a run hold counts once. */
void runs_separate_incomparable(Runs *runs);

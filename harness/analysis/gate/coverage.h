/* Which hosts some points were measured on, against the hosts that their run was given. */
#pragma once

#include "harness/model/run.h"
#include "harness/util/string_map.h"

/* Starts as {}. */
typedef struct {
    Strings measured;        /* host names, in natural order */
    size_t unmeasured_count; /* of the hosts that the run was given */
    Strings unmeasured;      /* their names; empty if the run knows them only by aliases or addresses */
    StringMap seen;          /* `measured`, as a set */
} Coverage;

/* For one of the launch's hosts. A point that has two endpoints does not depend on the others. */
bool coverage_includes_host(const Result *result, const char *host);

void coverage_add_point(Coverage *coverage, const Point *point);
/* Call it once, after the last point. */
void coverage_finish(Coverage *coverage, const Run *run);
void coverage_free(Coverage *coverage);

/* "Hosts measured: a, b." nullptr if the launches name no host, as in imported runs. */
char *coverage_describe_measured(const Coverage *coverage);
/* Names the other hosts, and how to measure them. nullptr if there are none. */
char *coverage_describe_unmeasured(const Coverage *coverage);

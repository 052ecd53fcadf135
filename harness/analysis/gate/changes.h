/* What else differs between the launches that are compared. */
#pragma once

#include "harness/model/run.h"
#include "harness/util/string_map.h"

typedef struct {
    char *name, *before, *after;
} Change;

typedef struct {
    Change *items;
    size_t count, capacity;
    StringMap seen;                       /* the items, as a set */
    const LaunchRecord *last_launches[2]; /* the pair that was compared last */
} Changes;

/* Adds each difference that is not there yet. */
void changes_add_results(Changes *changes, const Result *before, const Result *after);
/* The same for the latest times of two points, and each control measurement that clearly differs. */
void changes_add_points(Changes *changes, const Point *before, const Point *after);
void changes_free(Changes *changes);

/* The description of a published study; docs/studies.md describes each field. Texts are interned, and ""
 * where absent. */
#pragma once

#include "harness/util/text.h"

typedef enum {
    SELECTOR_BENCHMARK,
    SELECTOR_VARIANT,
    SELECTOR_INPUT,
    SELECTOR_PARAMETERS,
    SELECTOR_FABRIC,
    SELECTOR_SOURCE,
    SELECTOR_RANKS,
    SELECTOR_THREADS,
    SELECTOR_FIELD_COUNT
} SelectorField;

typedef struct {
    /* Comma-separated shell patterns, allocated. nullptr matches any value, and "" only an empty one. */
    char *patterns[SELECTOR_FIELD_COUNT];
    const char *metric; /* of a claim's dividend or divisor; "" is the time */
} StudySelector;

typedef enum {
    STUDY_STATISTIC_DEFAULT, /* the study's in a claim or an exhibit, and the median in a study */
    STUDY_STATISTIC_MEDIAN,
    STUDY_STATISTIC_MEAN,
    STUDY_STATISTIC_MIN,
} StudyStatistic;

/* The stored spellings. Ends with nullptr. */
extern const char *const study_statistic_names[];

/* Bounds on one value, or on the ratio of two. */
typedef struct {
    const char *text, *test_description;
    StudyStatistic statistic;
    StudySelector selector;
    StudySelector dividend, divisor; /* narrow `selector`; `divisor` is empty unless it is a ratio */
    double min, max;                 /* at least one is finite */
} StudyClaim;

/* Numbers as the study prints them. Each row has one for each column. */
typedef struct {
    Strings columns;
    VECTOR(Doubles) rows;
} PublishedTable;

typedef enum { EXHIBIT_AXIS_WORKERS, EXHIBIT_AXIS_BYTES } ExhibitAxis;

/* A numbered table or figure. The first non-empty of `columns`, `bar_prefix` and `y_metrics` sets its kind.
 */
typedef struct {
    const char *number, *title, *note;
    StudyStatistic statistic;
    StudySelector selector;
    PublishedTable published_table;
    Strings columns;
    const char *bar_prefix;
    ExhibitAxis x_axis;
    Strings y_metrics;
} StudyExhibit;

typedef struct {
    const char *title, *citation, *description, *baseline_variant;
    StudyStatistic statistic;
    VECTOR(StudyClaim) claims;
    VECTOR(StudyExhibit) exhibits;
} Study;

bool study_selector_is_empty(const StudySelector *selector);
void study_free(Study *study);

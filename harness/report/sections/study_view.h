/* Selects the points and values that a study's claims and exhibits refer to. */
#pragma once

#include "harness/model/study.h"
#include "harness/report/sections/selection.h"

/* The runs' points and the study's published ones, under one statistic. */
typedef struct {
    const Analysis *analysis;
    Selection points;
} StudyView;

typedef struct {
    Page *page;
    const Study *study;
    StudyView views[STATISTIC_MIN + 1];
} StudyContext;

bool study_is_published(const Summary *summary);
/* The view for the `statistic` of a claim or an exhibit. */
const StudyView *study_get_view(const StudyContext *context, StudyStatistic statistic);
Selection study_select_points(Page *page, const Selection *points, const StudySelector *selector);
/* `metric` is a name, or "a+b" for a sum. A published point has only its time, which is also
 * `time.operation`. */
Estimate study_get_value(const StudyView *view, const Summary *summary, const char *metric);
Unit study_get_unit(const Selection *points, const char *metric);

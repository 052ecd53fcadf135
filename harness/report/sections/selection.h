/* Selects, groups and names summaries for the sections of a report. The page owns all that is returned.
 * `fields` and `varying` are sets of KEY_ bits. */
#pragma once

#include "harness/analysis/analysis.h"
#include "harness/report/page.h"

/* In key order. Never empty inside Groups. */
typedef VECTOR(const Summary *) Selection;
typedef VECTOR(Selection) Groups;

/* The points that have a time, except all-pairs points, which have their own section. */
Selection selection_list_timed_points(Page *page, const Analysis *analysis);
Selection selection_filter_points(Page *page, const Selection *points, bool (*predicate)(const Summary *));
/* One group for each combination of values in `fields`. */
Groups selection_group_points(Page *page, const Selection *points, unsigned fields);
/* The first of `points` that equals `reference` in `fields`, or nullptr. */
const Summary *selection_find_match(const Selection *points, const Summary *reference, unsigned fields);
/* The key fields in which the summaries differ. */
unsigned selection_get_varying_fields(const Selection *selection);

/* Formats `fields` as "wordcount tuned, zipf, lab:1gbit (emulated), 2 ranks". A source other than `measured`
 * is always included. */
const char *point_key_format_name(Page *page, const PointKey *key, unsigned fields);
/* Formats those of `fields` that all the summaries share. */
const char *selection_format_title(Page *page, const Selection *selection, unsigned fields);
/* Names `summary` by its `varying` fields, for a row, a column or a legend. */
const char *selection_format_name(Page *page, const Summary *summary, unsigned varying);
/* The fields of a sweep's title: all but the size, and but the ranks of a pair benchmark. */
unsigned summary_get_title_fields(const Summary *summary);
/* "tuned on 4 ranks", with the version if `varying` includes it. */
const char *summary_format_variant(Page *page, const Summary *summary, unsigned varying);
/* "serial on 1 rank (12.3 s)", marked as relative if `baseline` has several workers. */
const char *summary_format_baseline(Page *page, const Summary *baseline);
/* The label of one of Summary.values in a column or a legend. */
const char *metric_get_label(const char *metric);

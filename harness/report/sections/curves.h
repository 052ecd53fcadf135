/* One metric along one axis, shown as a column of a table or a line of a figure. */
#pragma once

#include "harness/report/sections/caveats.h"

/* Points that differ only `along` some fields: KEY_BYTES, or those that make up the workers. */
typedef struct {
    const char *name; /* the key fields that distinguish it within its section */
    Selection points;
    unsigned axis_fields;
} PointSeries;

typedef VECTOR(PointSeries) PointSeriesList;

/* The points of one job, which are shown together. */
typedef struct {
    Page *page;
    const Analysis *analysis;
    Selection points;
    const char *title;
    Axis x;
    PointSeriesList series;
} Section;

/* Adds a series for each combination of the fields of `points` that are not `along`. */
void section_add_series(Section *section, const Selection *points, unsigned axis_fields);
/* The same, for a caller that adds many and knows in which fields the section's points vary. */
void section_add_partial_series(Section *section, const Selection *points, unsigned axis_fields,
                                unsigned varying);
/* The section's title, a colon, and `subject`. */
const char *section_format_title(const Section *section, const char *subject);
/* Names all that the series' points share. */
const char *series_format_title(const Section *section, const PointSeries *series);
/* Where on the x axis a point of the series lies. */
double series_get_x(const PointSeries *series, const Summary *summary);

/* The points that scaling metrics and fits may use. */
Selection series_exclude_oversubscribed(const Section *section, const PointSeries *series);

typedef struct {
    double x;
    Estimate y;
    const Summary *summary, *divisor; /* `divisor` is nullptr unless it is a ratio */
} CurveValue;

typedef struct {
    const char *name;
    Unit unit;
    size_t colour;             /* as in Series */
    VECTOR(CurveValue) values; /* in order of x; owned by the page */
} Curve;

typedef VECTOR(Curve) Curves;

static inline const CurveValue *curve_get_last_value(const Curve *curve) {
    return &curve->values.items[curve->values.count - 1];
}

/* Adds the one or two points that the value comes from. */
void selection_add_value_points(Selection *points, const CurveValue *value);
/* The points behind all their values. */
Selection curves_list_points(Page *page, const Curves *curves);
/* A cell, with the caveats of its points. */
void table_add_curve_value(Table *table, const CurveValue *value, Unit unit);

/* The series' points that have this metric, under the series' name. */
Curve series_create_curve(const Section *section, const PointSeries *series, const char *metric, Unit unit);
/* The same for every series that has any. The page owns the list. */
Curves section_create_curves(const Section *section, const char *metric, Unit unit);

/* A row for each x and a column for each curve, in as many tables as it takes to stay narrow. */
void curves_add_tables(const Section *section, const char *title, const Curves *curves, bool detail);
/* As many figures as it takes to give each curve its own colour. Each gets `guides`, which may be nullptr. */
void curves_add_figures(const Section *section, const char *title, Axis y, const Curves *curves,
                        const Curves *guides);
/* A guide at a constant height, across the curves. */
Curves curves_create_horizontal_guide(const Section *section, const char *name, double y,
                                      const Curves *curves);

/* A figure, which becomes a gnuplot script and its data. It copies all text. */
#pragma once

#include "harness/report/quantity.h"
#include "harness/util/string_map.h"

/* Each kind has its script in plots/. */
typedef enum { FIGURE_LINES, FIGURE_BARS, FIGURE_HEAT } FigureKind;

/* Values are in seconds and bytes: the axis picks a multiple, and adds it to the label. A linear axis of
 * values includes 0, and a logarithmic one leaves out what is not positive. */
typedef struct {
    const char *label;
    Unit unit;
    bool log;
} Axis;

typedef enum {
    SERIES_SOLID,  /* a line with points, and a band for the intervals */
    SERIES_DASHED, /* the same, dashed, in the colour of the series before it */
    SERIES_GUIDE,  /* a grey line, such as the ideal speed-up */
    SERIES_HOLLOW, /* lone hollow points in the colour of the series before it, for those left out */
} SeriesStyle;

typedef struct {
    double x; /* the row's index, in bars and heat maps */
    Estimate y;
} Mark;

typedef struct {
    char *name;
    SeriesStyle style;
    size_t colour; /* from 1; 0 takes the one after the previous series' */
    VECTOR(Mark) marks;
} Series;

typedef struct {
    FigureKind kind;
    char *title;
    Strings notes; /* the caption's sentences */
    Axis x, y;     /* `y` describes the values in every kind; `x` names a heat map's columns */
    VECTOR(Series) series;
    StringMap rows, columns; /* of bars and heat maps; a column's index is that of its series */
} Figure;

enum { FIGURE_COLOURS = 8 };

Figure *figure_create(FigureKind kind, const char *title, Axis x, Axis y) NEVER_NULL;
void figure_free(Figure *figure);

/* Lines: starts a series. The name "" keeps it out of the legend. */
void figure_add_series(Figure *figure, const char *name, SeriesStyle style);
/* Lines: adds to the last series, in order of x. An undefined value is skipped. */
void figure_add_point(Figure *figure, double x, Estimate y);
/* Bars: `row` names a bar and `column` one of its stacked parts; unstacked bars show their intervals.
 * Heat maps: names a cell. Rows and columns appear in order of first use, even with an undefined value. */
void figure_add_cell(Figure *figure, const char *row, const char *column, Estimate value);

/* Whether it has no value to show. Pages leave such figures out. */
bool figure_is_empty(const Figure *figure);

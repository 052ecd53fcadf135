#include "harness/report/figure.h"

Figure *figure_create(FigureKind kind, const char *title, Axis x, Axis y) {
    Figure *figure = memory_allocate(1, sizeof *figure);
    x.label = text_copy(x.label ? x.label : "");
    y.label = text_copy(y.label ? y.label : "");
    *figure = (Figure){.kind = kind, .title = text_copy(title), .x = x, .y = y};
    return figure;
}

void figure_free(Figure *figure) {
    if (!figure)
        return;
    EACH (series, &figure->series) {
        free(series->name);
        free(series->marks.items);
    }
    free(figure->series.items);
    free(figure->title);
    free((char *)figure->x.label);
    free((char *)figure->y.label);
    strings_free(&figure->notes);
    string_map_free(&figure->rows);
    string_map_free(&figure->columns);
    free(figure);
}

void figure_add_series(Figure *figure, const char *name, SeriesStyle style) {
    PUSH(&figure->series, (Series){.name = text_copy(name), .style = style});
}

static bool is_plottable(const Axis *axis, double value) {
    return isfinite(value) && (!axis->log || value > 0);
}

static void add_mark(const Figure *figure, Series *series, double x, Estimate y) {
    if (is_plottable(&figure->y, y.value))
        PUSH(&series->marks, (Mark){x, is_plottable(&figure->y, y.low) ? y : estimate_create_point(y.value)});
}

void figure_add_point(Figure *figure, double x, Estimate y) {
    if (is_plottable(&figure->x, x))
        add_mark(figure, &figure->series.items[figure->series.count - 1], x, y);
}

void figure_add_cell(Figure *figure, const char *row, const char *column, Estimate value) {
    size_t row_index = string_map_intern(&figure->rows, row),
           column_index = string_map_intern(&figure->columns, column);
    if (column_index == figure->series.count)
        figure_add_series(figure, column, SERIES_SOLID);
    add_mark(figure, &figure->series.items[column_index], (double)row_index, value);
}

bool figure_is_empty(const Figure *figure) {
    EACH (series, &figure->series)
        if (series->marks.count && series->style != SERIES_GUIDE)
            return false;
    return true;
}

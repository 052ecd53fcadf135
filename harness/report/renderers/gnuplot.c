#include "harness/report/renderers/gnuplot.h"

#include "harness/report/renderers/axis.h"
#include "harness/report/renderers/escape.h"
#include "harness/report/text_layout.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

#include <gsl/gsl_sort_double.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 640, LINE_HEIGHT = 18, TITLE_COLUMNS = 76, KEY_COLUMNS = 76, ROW_COLUMNS = 44 };
/* A generous average for one character, in pixels. */
enum { CHARACTER_WIDTH = 7 };
enum { FOLD_BYTES = 1000 };
static const size_t MAX_TEXT_BYTES = 1 << 20;

/* A heat map keeps its empty columns; gnuplot counts no empty block, so they hold an undefined value. */
static bool is_drawn(const Figure *figure, const Series *series) {
    return series->marks.count || figure->kind == FIGURE_HEAT;
}

typedef struct {
    double low, high;
} Extent;

static void extend_range(Extent *extent, double value) {
    *extent = (Extent){fmin(extent->low, value), fmax(extent->high, value)};
}

static Extent write_data(const Figure *figure, FILE *out) {
    Extent extent = {NAN, NAN};
    bool bars = figure->kind == FIGURE_BARS;
    AUTO_FREE double *stacked = memory_allocate(figure->rows.keys.count + 1, sizeof *stacked);
    escape_write_enclosed(out, ESCAPE_TERMINAL, "# ", figure->title, "\n");
    EACH (note, &figure->notes)
        escape_write_enclosed(out, ESCAPE_TERMINAL, "# ", *note, "\n");
    fprintf(out, "# %s, value, and the ends of its 95%% interval%s. Times are in seconds, sizes in bytes.\n",
            figure->kind == FIGURE_LINES ? "x" : "Row", bars ? ", then where the part starts" : "");
    EACH (series, &figure->series) {
        if (!is_drawn(figure, series))
            continue;
        escape_write_enclosed(out, ESCAPE_TERMINAL, "# ", series->name,
                              series->marks.count ? "\n" : "\n0 nan\n");
        EACH (mark, &series->marks) {
            double start = bars ? stacked[(size_t)mark->x] : 0;
            fprintf(out, "%.12g %.9g %.9g %.9g", mark->x, mark->y.value, mark->y.low, mark->y.high);
            if (bars) {
                fprintf(out, " %.9g", start);
                stacked[(size_t)mark->x] += mark->y.value;
            }
            bool breaks_line =
                series->style == SERIES_HOLLOW && mark + 1 < series->marks.items + series->marks.count;
            fputs(breaks_line ? "\n\n" : "\n", out);
            extend_range(&extent, start + mark->y.value);
            if (figure->kind == FIGURE_LINES || (bars && figure->series.count == 1)) {
                extend_range(&extent, mark->y.low);
                extend_range(&extent, mark->y.high);
            }
        }
        fputs("\n\n", out);
    }
    return extent;
}

/* gnuplot reads a tic's label as a format. */
static char *format_tic_label(const char *text, size_t columns) {
    AUTO_FREE char *shortened = text_shorten(text, 2 * columns), *wrapped = text_wrap(shortened, columns);
    Bytes label = {};
    for (const char *at = wrapped; *at; at++)
        bytes_append(&label, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    PUSH(&label, '\0');
    return label.items;
}

static void write_text_item(FILE *out, const char *array, size_t number, char *text) {
    fprintf(out, "%s[%zu]", array, number);
    escape_write_enclosed(out, ESCAPE_GNUPLOT, " = ", text, "");
    free(text);
}

/* Returns how many lines the legend takes. */
static size_t write_series(const Figure *figure, FILE *out) {
    static const int filled_points[] = {7, 5, 9, 13, 11, 15};
    size_t count = 0, named_count = 0, max_width = 0, number = 0, colour = 0;
    EACH (series, &figure->series)
        count += is_drawn(figure, series);
    fprintf(
        out,
        "count = %zu\narray names[count]; array colours[count]; array points[count]; array dashes[count]\n",
        count);
    EACH (series, &figure->series) {
        if (series->style == SERIES_SOLID)
            colour = series->colour ? series->colour : colour + 1;
        if (!is_drawn(figure, series))
            continue;
        char *name = figure->kind == FIGURE_HEAT ? format_tic_label(series->name, ROW_COLUMNS)
                                                 : text_shorten(series->name, KEY_COLUMNS);
        named_count += *name != '\0';
        max_width = text_measure_width(name) > max_width ? text_measure_width(name) : max_width;
        write_text_item(out, "names", ++number, name);
        bool guide = series->style == SERIES_GUIDE;
        int point = filled_points[(colour + COUNT_OF(filled_points) - 1) % COUNT_OF(filled_points)];
        fprintf(out, "; colours[%zu] = %zu; points[%zu] = %d; dashes[%zu] = %d\n", number, guide ? 0 : colour,
                number, guide ? -1 : point - (series->style != SERIES_SOLID), number,
                guide || series->style == SERIES_DASHED ? 2
                : series->style == SERIES_HOLLOW        ? 3
                                                        : 1);
    }
    if (figure->kind == FIGURE_HEAT) {
        bool slanted = count * (max_width + 1) > 56;
        fprintf(out, "slanted = %d\n", slanted);
        return slanted ? max_width / 4 : 0;
    }
    size_t key_column_count = KEY_COLUMNS / (max_width + 12) ? KEY_COLUMNS / (max_width + 12) : 1;
    return (named_count + key_column_count - 1) / key_column_count;
}

/* Returns the height that the rows need. */
static size_t write_rows(const Figure *figure, FILE *out) {
    size_t row_height = figure->kind == FIGURE_HEAT ? 40 : 28, max_width = 0;
    fprintf(out, "row_count = %zu\narray rows[row_count]\n", figure->rows.keys.count);
    for (size_t i = 0; i < figure->rows.keys.count; i++) {
        char *label = format_tic_label(figure->rows.keys.items[i], ROW_COLUMNS);
        row_height = strchr(label, '\n') ? 44 : row_height;
        max_width = text_measure_width(label) > max_width ? text_measure_width(label) : max_width;
        write_text_item(out, "rows", i + 1, label);
        fputc('\n', out);
    }
    fprintf(out, "left_margin = %zu\n",
            32 + CHARACTER_WIDTH * (max_width < ROW_COLUMNS ? max_width : ROW_COLUMNS));
    size_t height = row_height * figure->rows.keys.count,
           max_height = figure->kind == FIGURE_HEAT ? 460 : 4000;
    return height < 100 ? 100 : height < max_height ? height : max_height;
}

static size_t write_positions(const Figure *figure, FILE *out) {
    AUTO_FREE Doubles all = {}, positions = {};
    EACH (series, &figure->series)
        EACH (mark, &series->marks)
            PUSH(&all, mark->x);
    gsl_sort(all.items, 1, all.count);
    EACH (x, &all)
        if (x == all.items || *x != x[-1])
            PUSH(&positions, *x);
    axis_write_positions(out, &figure->x, &positions);
    fprintf(out, "left_margin = 96\npoint_size = %g\n",
            positions.count > 40   ? 0.3
            : positions.count > 12 ? 0.55
                                   : 0.8);
    return 290;
}

static Status append_template(const char *name, FILE *out) {
    AUTO_FREE char *relative = text_format("share/mpimeter/plots/%s.gp", name);
    AUTO_FREE char *path = path_resolve_installed(relative), *text = nullptr;
    TRY(file_read(path, MAX_TEXT_BYTES, &text, nullptr));
    fprintf(out, "\n%s", text);
    return STATUS_OK;
}

static Status write_script(const Figure *figure, const char *name, Extent extent, FILE *out) {
    static const char *const scripts[] = {"lines", "bars", "heat"}, *const value_axes[] = {"y", "x", "cb"};
    fputs("# Edit this file, then run gnuplot on it in this directory to redraw the SVG, PNG and PDF.\n"
          "reset\nset encoding utf8\n",
          out);
    gnuplot_define_string(out, "name", name);
    fputs("data = \"./\" . name . \".dat\"\n", out);
    AUTO_FREE char *shortened = text_shorten(figure->title, (size_t)4 * TITLE_COLUMNS),
                   *heading = text_wrap(shortened, TITLE_COLUMNS);
    gnuplot_define_string(out, "heading", heading);
    gnuplot_define_string(out, "x_label", figure->x.label);
    size_t heading_lines = 1, key_lines = write_series(figure, out);
    for (const char *at = heading; *at; at++)
        heading_lines += *at == '\n';
    size_t height = figure->kind == FIGURE_LINES ? write_positions(figure, out) : write_rows(figure, out);
    axis_write_values(out, value_axes[figure->kind], &figure->y, extent.low, extent.high);
    fprintf(out, "width = %d; height = %zu; heading_lines = %zu; key_lines = %zu\n", WIDTH,
            height + (5 + heading_lines + key_lines) * LINE_HEIGHT, heading_lines, key_lines);
    TRY(append_template("style", out));
    TRY(append_template(scripts[figure->kind], out));
    return append_template("output", out);
}

/* gnuplot 6.0.5 cuts a line at 1023 bytes, and runs the rest as a command. A backslash joins lines before
 * anything else is read, so it may stand anywhere, inside a string too. */
static void write_folded_lines(const char *text, FILE *out) {
    for (size_t column = 0; *text; column = *text++ == '\n' ? 0 : column + 1) {
        if (column >= FOLD_BYTES && (*text & 0xC0) != 0x80) {
            fputs("\\\n", out);
            column = 0;
        }
        fputc(*text, out);
    }
}

static Status begin_figure_file(const char *directory, const char *name, const char *extension,
                                AtomicFile *file) {
    AUTO_FREE char *path = text_format("%s/%s.%s", directory, name, extension);
    return file_begin(path, file);
}

Status gnuplot_save_figure(const Figure *figure, const char *directory, const char *name) {
    AtomicFile file;
    TRY(begin_figure_file(directory, name, "dat", &file));
    Extent extent = write_data(figure, file.stream);
    TRY(file_commit(&file));
    AUTO_FREE char *script = nullptr;
    size_t size = BUFSIZ;
    FILE *memory = open_memstream(&script, &size);
    if (!memory)
        memory_fail_allocation(size);
    Status status = write_script(figure, name, extent, memory);
    if (ferror(memory) || fclose(memory) != 0)
        memory_fail_allocation(size);
    TRY(status);
    TRY(begin_figure_file(directory, name, "gp", &file));
    write_folded_lines(script, file.stream);
    return file_commit(&file);
}

static Status explain_failure(const char *directory, const char *log) {
    AUTO_FREE char *text = nullptr;
    TRY(file_read(log, MAX_TEXT_BYTES, &text, nullptr));
    AUTO(strings_free) Strings lines = strings_split(text, "\n");
    error_set("gnuplot could not draw the figures in %s (%s); it needs version 5.2 or later, with cairo",
              directory, lines.count ? lines.items[lines.count - 1] : "it gave no reason");
    return STATUS_FAILED;
}

static Status draw_batch(const char *directory, const Strings *names) {
    AUTO(strings_free) Strings words = {};
    STRINGS_ADD(&words, "gnuplot", "-d");
    EACH (name, names)
        strings_addf(&words, "./%s.gp", *name);
    AUTO_FREE char *log = text_format("%s/gnuplot.log", directory);
    Process process = {
        .argv = words.items, .directory = directory, .log = log, .timeout = 60 + 5.0 * (double)names->count};
    ProcessResult result;
    Status status = process_run(&process, &result);
    if (status)
        error_set("%s, so the report has no figures; install gnuplot-nox", error_get_message());
    else if (result.exit_status)
        status = explain_failure(directory, log);
    unlink(log);
    return status;
}

/* One process draws many, since loading the fonts takes longer than a figure does; but a command's length has
 * a limit. */
Status gnuplot_render_figures(const char *directory, const Strings *names) {
    enum { BATCH = 500 };
    for (size_t first = 0; first < names->count; first += BATCH) {
        size_t left = names->count - first;
        TRY(draw_batch(directory, &(Strings){names->items + first, left < BATCH ? left : BATCH, 0}));
    }
    return STATUS_OK;
}

#include "harness/report/renderers/axis.h"

#include "harness/report/renderers/escape.h"

enum { MAX_TICS = 9 };

void gnuplot_define_string(FILE *out, const char *name, const char *text) {
    fputs(name, out);
    escape_write_enclosed(out, ESCAPE_GNUPLOT, " = ", text, "\n");
}

typedef struct {
    Unit unit;
    double size;
    const char *name;
} Multiple;

/* The largest multiple that is no larger than `value`, else the smallest. */
static Multiple choose_multiple(Unit unit, double value) {
    static const Multiple multiples[] = {
        {UNIT_SECONDS, 1e-6, "µs"},  {UNIT_SECONDS, 1e-3, "ms"},  {UNIT_SECONDS, 1, "s"},
        {UNIT_RATE, 1e6, "MB/s"},    {UNIT_RATE, 1e9, "GB/s"},    {UNIT_BYTES, 1, "B"},
        {UNIT_BYTES, 0x1p10, "KiB"}, {UNIT_BYTES, 0x1p20, "MiB"}, {UNIT_BYTES, 0x1p30, "GiB"},
        {UNIT_PERCENT, 0.01, "%"},   {UNIT_RATIO, 1, "×"}};
    Multiple found = {unit, 1, nullptr};
    for (const Multiple *multiple = multiples; multiple < multiples + COUNT_OF(multiples); multiple++)
        if (multiple->unit == unit && (!found.name || multiple->size <= value))
            found = *multiple;
    return found;
}

/* ..., 0.5, 1, 2, 5, 10, ..., where step 0 is 1. */
static double get_tic_value(int step) {
    int within = (step % 3 + 3) % 3, decade = (step - within) / 3;
    return (double[]){1, 2, 5}[within] * pow(10, decade);
}

static void write_log_values(FILE *out, const char *name, double *low, double *high) {
    int first = 3 * (int)floor(log10(*low));
    while (get_tic_value(first + 1) <= *low)
        first++;
    int last = first + 1;
    while (get_tic_value(last) < *high)
        last++;
    *low = fmin(get_tic_value(first), *low / 1.1);
    *high = fmax(get_tic_value(last), *high * 1.1);
    fprintf(out, "set logscale %s\nset %stics (", name, name);
    for (int step = first; step <= last; step++) {
        double value = get_tic_value(step);
        if (step % 3 == 0 || last - first < MAX_TICS)
            fprintf(out, "\"%g\" %g", value, value);
        else
            fprintf(out, "\"\" %g 1", value);
        fputs(step < last ? ", " : ")\n", out);
    }
}

void axis_write_values(FILE *out, const char *name, const Axis *axis, double low, double high) {
    Multiple multiple = choose_multiple(axis->unit, axis->log ? low * 10 : fmax(high, -low));
    char *label = multiple.name ? text_format("%s (%s)", axis->label, multiple.name) : text_copy(axis->label);
    gnuplot_define_string(out, "value_label", label);
    free(label);
    fprintf(out, "scale = %.12e\n", 1 / multiple.size);
    low /= multiple.size;
    high /= multiple.size;
    if (axis->log) {
        write_log_values(out, name, &low, &high);
    } else {
        double span = fmax(high, 0) - fmin(low, 0), margin = span > 0 ? span * 0.06 : 1;
        low = low < 0 ? low - margin : 0;
        high = fmax(high, 0) + margin;
    }
    fprintf(out, "set %srange [%g:%g]\nmiddle = %g\n", name, low, high,
            axis->log ? sqrt(low * high) : (low + high) / 2);
}

static double transform_position(const Axis *axis, double position) {
    return axis->log ? log2(position) : position;
}

/* Powers of two where there are many positions on a logarithmic axis, and otherwise the positions themselves.
 */
static Doubles choose_tics(const Axis *axis, const Doubles *positions) {
    double first = transform_position(axis, positions->items[0]),
           last = transform_position(axis, positions->items[positions->count - 1]);
    Doubles tics = {};
    if (axis->log && positions->count > MAX_TICS && last - first >= 3) {
        int step = (int)ceil((last - first) / (MAX_TICS - 1));
        step += step == 3; /* 16 KiB and 1 MiB rather than 32 KiB and 2 MiB */
        for (int power = step * (int)ceil(first / step); power <= last; power += step)
            PUSH(&tics, ldexp(1, power));
        return tics;
    }
    double gap = (last - first) / (axis->unit == UNIT_COUNT ? 3 * MAX_TICS : MAX_TICS);
    EACH (position, positions)
        if (!tics.count ||
            transform_position(axis, *position) - transform_position(axis, tics.items[tics.count - 1]) >= gap)
            PUSH(&tics, *position);
    return tics;
}

void axis_write_positions(FILE *out, const Axis *axis, const Doubles *positions) {
    double first = transform_position(axis, positions->items[0]),
           last = transform_position(axis, positions->items[positions->count - 1]);
    double margin = last > first ? (last - first) * 0.04 : 1, low = first - margin, high = last + margin;
    fprintf(out, "%sset xrange [%.12e:%.12e]\nset xtics (", axis->log ? "set logscale x 2\n" : "",
            axis->log ? exp2(low) : low, axis->log ? exp2(high) : high);
    Doubles tics = choose_tics(axis, positions);
    EACH (tic, &tics) {
        escape_write_enclosed(out, ESCAPE_GNUPLOT, tic > tics.items ? ", " : "",
                              format_quantity(*tic, axis->unit).text, " ");
        fprintf(out, "%.12g", *tic);
    }
    fputs(")\n", out);
    free(tics.items);
}

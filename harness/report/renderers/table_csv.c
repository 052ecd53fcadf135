#include "harness/report/renderers/table_csv.h"

#include "harness/report/renderers/escape.h"
#include "harness/util/scope.h"

static constexpr size_t MAX_REPEATED_NOTES = 40;

/* The unit of a column's cells, and whether any has an interval. */
typedef struct {
    Unit unit;
    bool intervals;
} Column;

static Column describe_column(const Table *table, size_t index) {
    Column column = {};
    for (; index < table->cells.count; index += table->columns.count) {
        const Cell *cell = &table->cells.items[index];
        column.unit = cell->unit ? cell->unit : column.unit;
        column.intervals |= estimate_has_interval(cell->number);
    }
    return column;
}

static void write_csv_number(FILE *out, const char *before, double value) {
    fputs(before, out);
    if (isfinite(value))
        fprintf(out, "%.12g", value);
}

static void write_csv_heading(FILE *out, const char *name, const char *end, Unit unit) {
    const char *symbol = unit_get_symbol(unit);
    AUTO_FREE char *heading = text_format(*symbol ? "%s%s (%s)" : "%s%s%s", name, end, symbol);
    escape_write_enclosed(out, ESCAPE_CSV, *end ? "," : "", heading, "");
}

static void write_csv_row(const Table *table, const Column *columns, const Cell *cells, FILE *out) {
    AUTO(strings_free) Strings footnotes = {};
    for (size_t i = 0; i < table->columns.count; i++) {
        if (estimate_is_defined(cells[i].number))
            write_csv_number(out, i ? "," : "", cells[i].number.value);
        else
            escape_write_enclosed(out, ESCAPE_CSV, i ? "," : "", cells[i].text, "");
        if (columns[i].intervals) {
            write_csv_number(out, ",", cells[i].number.low);
            write_csv_number(out, ",", cells[i].number.high);
        }
        table_collect_footnotes(table, &cells[i], &footnotes);
    }
    /* Each row repeats the title, which names the source. A note for each series, repeated in
     * each row, would grow with the square of the series. */
    for (size_t i = 0; i < table->notes.keys.count && (i < MAX_REPEATED_NOTES || cells == table->cells.items);
         i++)
        strings_add(&footnotes, table->notes.keys.items[i]);
    AUTO_FREE char *joined = strings_join(&footnotes, " ");
    escape_write_enclosed(out, ESCAPE_CSV, ",", joined, ",");
    escape_write_enclosed(out, ESCAPE_CSV, "", table->title, "\n");
}

void table_write_csv(const Table *table, FILE *out) {
    AUTO_FREE Column *columns = memory_allocate(table->columns.count, sizeof *columns);
    for (size_t i = 0; i < table->columns.count; i++) {
        columns[i] = describe_column(table, i);
        fputs(i ? "," : "", out);
        write_csv_heading(out, table->columns.items[i], "", columns[i].unit);
        if (columns[i].intervals) {
            write_csv_heading(out, table->columns.items[i], " low", columns[i].unit);
            write_csv_heading(out, table->columns.items[i], " high", columns[i].unit);
        }
    }
    fputs(",notes,table\n", out);
    for (size_t row = 0; row < table_count_rows(table); row++)
        write_csv_row(table, columns, table->cells.items + row * table->columns.count, out);
}

/* After the first pass over a CSV file, the ranks agree on each column's type. */
#include "apps/dataframe/io/read.h"
#include "apps/dataframe/io/text_column.h"
#include "harness/util/scope.h"

enum { SEEN_NUMBERS = 1u << MMF_INT64 | 1u << MMF_FLOAT64, MAX_WARNINGS = 5, MAX_NAMES = 30 };

void reader_warn(const Reader *reader, const char *format, ...) {
    if (reader->options->warn && exchange_get_rank(reader->comm) == 0) {
        char *warning = TEXT_FROM_ARGUMENTS(format);
        reader->options->warn(warning);
        free(warning);
    }
}

static Status report_non_number(const Reader *reader, const ColumnReader *column_reader, CsvKind kind) {
    size_t offset = column_reader->non_number_offset,
           line = 1 + csv_count_line_ends(&reader->file, 0, offset);
    AUTO(csv_scanner_free) CsvScanner scanner = csv_scanner_create(&reader->file, offset, offset + 1);
    if (!csv_scan_batch(&scanner))
        return csv_scanner_get_status(&scanner);
    CsvField field = csv_get_field(&scanner, 0, column_reader->source);
    if (!column_reader->in_unit || kind != CSV_TEXT)
        return csv_report_non_number(&reader->file, line, column_reader->source, field, kind);
    AUTO_FREE char *problem =
        text_format("is not a number in %s%s like those above it; give the column one unit",
                    column_reader->unit.before, column_reader->unit.after);
    return csv_report_bad_field(&reader->file, line, column_reader->source, field, problem);
}

/* Collective. Fails with the column's first text, if it has any. */
static Status report_first_text(const Reader *reader, const ColumnReader *column_reader) {
    return exchange_agree_on_status(reader->comm, column_reader->seen & SEEN_TEXT
                                                      ? report_non_number(reader, column_reader, CSV_TEXT)
                                                      : STATUS_OK);
}

/* A column of numbers with some text among them is more likely damaged than meant as text. */
static void warn_about_mixed_columns(const Reader *reader, const TypeSet *seen) {
    for (size_t c = 0, warning_count = 0; c < reader->column_readers.count && warning_count < MAX_WARNINGS;
         c++) {
        const ColumnReader *column_reader = &reader->column_readers.items[c];
        if (column_reader->droppable && seen[c] & SEEN_TEXT && seen[c] & SEEN_NUMBERS &&
            report_first_text(reader, column_reader)) {
            reader_warn(reader, "%s; until then the column is left out", error_get_message());
            warning_count++;
        }
    }
}

static void warn_about_columns(const Reader *reader, const char *description, Strings *names) {
    Strings shown = *names;
    shown.count = shown.count < MAX_NAMES ? shown.count : MAX_NAMES;
    char *list = strings_join(&shown, ", ");
    if (names->count)
        reader_warn(reader, "%s has %zu column%s %s: %s%s", reader->file.path, names->count,
                    names->count == 1 ? "" : "s", description, list,
                    shown.count < names->count ? " and more" : "");
    free(list);
    strings_free(names);
}

/* Fails if no column is left. */
static Status report_changed_columns(const Reader *reader) {
    size_t count = reader->column_readers.count - (reader->options->index != nullptr);
    Strings omitted = {}, stripped = {};
    for (const ColumnReader *column_reader = reader->column_readers.items;
         column_reader < reader->column_readers.items + count; column_reader++) {
        const char *name = reader->file.names.items[column_reader->source];
        if (!column_reader->column)
            strings_add(&omitted, name);
        else if (column_reader->in_unit)
            strings_addf(&stripped, "%s (%s%s)", name, column_reader->unit.before, column_reader->unit.after);
    }
    if (count && omitted.count == count) {
        strings_free(&omitted);
        return report_first_text(reader, &reader->column_readers.items[count - 1])
                   ? FAILURE(STATUS_BAD_INPUT, "no column is numeric; for one, %s", error_get_message())
                   : FAILURE(STATUS_BAD_INPUT, "%s has no numeric column", reader->file.path);
    }
    warn_about_columns(reader, "read as numbers without the unit", &stripped);
    warn_about_columns(reader, "left out as not numeric", &omitted);
    return STATUS_OK;
}

static mmf_type get_numeric_type(const Reader *reader, TypeSet seen) {
    return reader->options->as_reals ? MMF_FLOAT64
           : seen == SEEN_BOOLEAN    ? MMF_INT64
                                     : type_find_common(seen);
}

static void reread_columns(Reader *reader) {
    CsvScanner scanner =
        range_read(&reader->range, reader->column_readers.items, reader->column_readers.count, &(size_t){});
    csv_scanner_free(&scanner);
}

TypeSet *reader_reduce_seen_types(const Reader *reader) {
    TypeSet *seen = memory_allocate(reader->column_readers.count, sizeof *seen);
    for (size_t c = 0; c < reader->column_readers.count; c++)
        seen[c] = reader->column_readers.items[c].seen;
    exchange_reduce(reader->comm, seen, reader->column_readers.count, MPI_UINT32_T, MPI_BOR);
    return seen;
}

/* Collective. Gives every rank the unit of the first text in each column. */
static void agree_on_units(Reader *reader) {
    size_t count = reader->column_readers.count;
    ColumnReader *column_readers = reader->column_readers.items;
    int64_t *first_offsets = memory_allocate(count, sizeof *first_offsets);
    Unit *units = memory_allocate(count, sizeof *units);
    for (size_t c = 0; c < count; c++)
        first_offsets[c] =
            column_readers[c].seen & SEEN_TEXT ? (int64_t)column_readers[c].non_number_offset : INT64_MAX;
    exchange_reduce(reader->comm, first_offsets, count, MPI_INT64_T, MPI_MIN);
    for (size_t c = 0; c < count; c++)
        if (first_offsets[c] == (int64_t)column_readers[c].non_number_offset)
            units[c] = column_readers[c].unit;
    exchange_reduce(reader->comm, units, count * sizeof *units, MPI_UINT8_T, MPI_BOR);
    for (size_t c = 0; c < count; c++)
        column_readers[c].unit = units[c];
    free(units);
    free(first_offsets);
}

/* Reads each column that starts with a unit again, as numbers in that unit. */
static void strip_units(Reader *reader) {
    TypeSet *seen = reader_reduce_seen_types(reader), any = 0;
    for (size_t c = 0; c < reader->column_readers.count; c++)
        any |= seen[c];
    if (any & SEEN_UNIT)
        agree_on_units(reader);
    bool needs_reread = false;
    for (size_t c = 0; c < reader->column_readers.count; c++) {
        ColumnReader *column_reader = &reader->column_readers.items[c];
        column_reader->in_unit = unit_is_set(&column_reader->unit) && !(seen[c] & SEEN_NUMBERS);
        if (column_reader->in_unit)
            column_replace(&column_reader->column, nullptr);
        needs_reread |= column_reader->in_unit;
    }
    free(seen);
    if (needs_reread)
        reread_columns(reader);
}

/* Whether the column must be reread, with the mark that this stores in `column_reader`. `seen` is of the
 * column and `seen_in_file` of all numeric columns, over all ranks. */
static bool revise_decimal_mark(ColumnReader *column_reader, TypeSet seen, TypeSet seen_in_file, int round) {
    if (column_reader->infers_decimal) {
        bool conflict = seen & SEEN_OTHER_MARK || (seen & SEEN_BOTH_MARKS) == SEEN_BOTH_MARKS;
        char mark = type_set_get_decimal_mark(seen & SEEN_BOTH_MARKS ? seen : seen_in_file);
        if (!conflict && (!(seen & SEEN_AMBIGUOUS) || mark == CSV_BOTH_MARKS))
            return false;
        column_reader->infers_decimal = false;
        column_reader->decimal = (char)(conflict ? CSV_BOTH_MARKS : mark);
    } else if (seen & SEEN_OTHER_MARK) {
        column_reader->decimal = (char)(round ? CSV_BOTH_MARKS : column_reader->decimal == ',' ? '.' : ',');
    } else if (!column_reader->decimal && seen & SEEN_POINT && seen & SEEN_AMBIGUOUS) {
        column_reader->decimal = '.';
    } else {
        return false;
    }
    return true;
}

/* 1.234 is a thousand times larger beside 2,5 than beside 2.5. So a column that shows the other decimal mark
 * is read again with that one, and if it then shows the first too, with both. Returns
 * reader_reduce_seen_types. */
static TypeSet *agree_on_marks(Reader *reader) {
    for (int round = 0;; round++) {
        TypeSet *seen = reader_reduce_seen_types(reader), seen_in_file = 0;
        for (size_t c = 0; c < reader->column_readers.count; c++)
            seen_in_file |= type_set_has_text(seen[c]) ? 0 : seen[c];
        bool needs_reread = false;
        for (size_t c = 0; c < reader->column_readers.count && round < 2 && !reader->options->decimal; c++) {
            ColumnReader *column_reader = &reader->column_readers.items[c];
            if (type_set_has_text(seen[c]) ||
                !revise_decimal_mark(column_reader, seen[c], seen_in_file, round))
                continue;
            column_replace(&column_reader->column, nullptr);
            needs_reread = true;
        }
        if (!needs_reread)
            return seen;
        free(seen);
        reread_columns(reader);
    }
}

/* Collective. A float64 column that holds only integers, of which some may have been rounded, is read again
 * as text. It stays text if all its fields are written as integers. */
static void preserve_long_integers(Reader *reader) {
    enum { HAS_FRACTION = 1, HAS_LONG_INTEGER = 2 };
    size_t count = reader->column_readers.count;
    ColumnReader *column_readers = reader->column_readers.items;
    uint8_t *flags = memory_allocate(count, sizeof *flags);
    for (size_t c = 0; c < count; c++) {
        const Column *column = column_readers[c].column;
        if (!column || column->type != MMF_FLOAT64 || column_readers[c].droppable)
            continue;
        for (size_t row = 0; row < column->length && !(flags[c] & HAS_FRACTION); row++) {
            double value = column->float64s[row];
            if (fabs(value) >= 0x1p53)
                flags[c] |= HAS_LONG_INTEGER;
            else if (!isnan(value) && value != (double)(int64_t)value)
                flags[c] |= HAS_FRACTION;
        }
    }
    exchange_reduce(reader->comm, flags, count, MPI_UINT8_T, MPI_BOR);
    for (size_t c = 0; c < count; c++) {
        if (flags[c] != HAS_LONG_INTEGER)
            continue;
        ColumnReader text = {.source = column_readers[c].source, .as_text = true};
        CsvScanner scanner = range_read(&reader->range, &text, 1, &(size_t){});
        csv_scanner_free(&scanner);
        uint8_t content = text_column_classify(text.column);
        exchange_reduce(reader->comm, &content, 1, MPI_UINT8_T, MPI_BOR);
        if (text_column_has_long_integers(content))
            column_replace(&column_readers[c].column, column_share(text.column));
        column_release(text.column);
    }
    free(flags);
}

Status reader_agree_on_types(Reader *reader) {
    size_t count = reader->column_readers.count;
    if (reader->options->numeric_only && reader->options->strip_units)
        strip_units(reader);
    TypeSet *seen = agree_on_marks(reader);
    warn_about_mixed_columns(reader, seen);
    Status status = STATUS_OK;
    for (size_t c = 0; c < count && !status; c++) {
        ColumnReader *column_reader = &reader->column_readers.items[c];
        column_reader->as_text = type_set_has_text(seen[c]);
        if (!column_reader->as_text && column_reader->seen & SEEN_AMBIGUOUS)
            status = report_non_number(reader, column_reader, CSV_AMBIGUOUS);
        else if (!column_reader->as_text)
            column_replace(&column_reader->column,
                           column_convert(column_reader->column, get_numeric_type(reader, seen[c])));
        else if (column_reader->column &&
                 (column_reader->droppable || column_reader->column->type != MMF_STRING))
            column_replace(&column_reader->column, nullptr);
    }
    free(seen);
    TRY(exchange_agree_on_status(reader->comm, status));
    reread_columns(reader);
    if (!reader->options->as_reals && !reader->options->as_text)
        preserve_long_integers(reader);
    return report_changed_columns(reader);
}

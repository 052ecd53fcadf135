/* The rows of a timings CSV: which of them are launches, and their numbers. */
#include "harness/credentials/credential_names.h"
#include "harness/credentials/credentials.h"
#include "harness/csv/dialect.h"
#include "harness/csv/number.h"
#include "harness/csv/totals.h"
#include "harness/importers/timings_table.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* Over the rows that have no summary label. */
typedef struct {
    size_t number_count, text_count, empty_count;
} ColumnCounts;

static CsvField get_field(const TimingsTable *table, const TimingsRow *row, size_t column) {
    const char *text = timings_get_cell(table, row, column);
    return (CsvField){text, strlen(text)};
}

static bool is_repeated_header(const TimingsTable *table, const CsvReader *reader) {
    int column = table->role_columns[ROLE_TIME];
    const char *text = reader->fields.items[column];
    return csv_match_names((CsvField){text, strlen(text)}, table->file.names.items[column]);
}

/* Joined files may order their columns differently. */
static Status skip_repeated_header(TimingsTable *table, const CsvReader *reader) {
    for (size_t column = 0; column < reader->fields.count; column++) {
        const char *text = reader->fields.items[column];
        if (*text && !csv_match_names((CsvField){text, strlen(text)}, table->file.names.items[column]))
            return FAILURE(
                STATUS_BAD_INPUT,
                "%s, line %zu: a second header has '%s' where the first has '%s'; save each table as "
                "a file of its own",
                table->file.path, reader->line, text, table->file.names.items[column]);
    }
    strings_addf(&table->import->notes, "%s, line %zu: skipped a repeated header", table->file.path,
                 reader->line);
    return STATUS_OK;
}

/* Redacts the cell before any note or error can quote it. Most cells are numbers, and need no scan. */
static void add_cell(TimingsTable *table, size_t column, const char *text) {
    const char *name = table->file.names.items[column];
    bool is_plain_number =
        !table->columns[column].has_credential_name && !text[strspn(text, "0123456789.,+-eE")];
    AUTO_FREE char *redacted = is_plain_number ? nullptr : credentials_redact_field(name, text);
    text = redacted ? redacted : text;
    PUSH(&table->cell_offsets, table->cell_text.count);
    bytes_append(&table->cell_text, text, strlen(text) + 1);
}

static Status read_cells(TimingsTable *table) {
    for (size_t column = 0; column < table->file.names.count; column++) {
        const char *name = table->file.names.items[column];
        table->columns[column].has_credential_name = credential_classify_name(name, strlen(name));
    }
    CsvReader reader = csv_reader_create(&table->file);
    Status status = STATUS_OK;
    while (!status && csv_read_row(&reader)) {
        if (is_repeated_header(table, &reader)) {
            status = skip_repeated_header(table, &reader);
            continue;
        }
        PUSH(&table->rows, {.line = reader.line, .first_cell = table->cell_offsets.count});
        for (size_t column = 0; column < reader.fields.count; column++)
            add_cell(table, column, text_trim(reader.fields.items[column]));
    }
    bytes_append(&table->cell_text, (char[CSV_PADDING]){}, CSV_PADDING);
    Status scan_status = csv_reader_finish(&reader);
    return status ? status : scan_status;
}

static CsvSummary classify_cell(const TimingsTable *table, const TimingsRow *row, size_t column) {
    return isalpha((unsigned char)*timings_get_cell(table, row, column))
               ? csv_classify_label(get_field(table, row, column))
               : CSV_NO_SUMMARY;
}

/* Sets `has_label` for each row with a summary label in any column, and counts the cells of the others. */
static ColumnCounts *count_cells(const TimingsTable *table, bool *has_label) {
    size_t column_count = table->file.names.count;
    ColumnCounts *counts = memory_allocate(column_count, sizeof *counts);
    for (size_t i = 0; i < table->rows.count; i++) {
        const TimingsRow *row = &table->rows.items[i];
        for (size_t column = 0; column < column_count && !has_label[i]; column++)
            has_label[i] = classify_cell(table, row, column);
        for (size_t column = 0; column < column_count && !has_label[i]; column++) {
            unsigned char first = (unsigned char)*timings_get_cell(table, row, column);
            counts[column].empty_count += !first;
            counts[column].number_count += isdigit(first) != 0;
            counts[column].text_count += first && !isdigit(first);
        }
    }
    return counts;
}

/* "sum" may be the name of a benchmark. A label marks a summary where it stands for a launch or a number, or
 * where the row lacks the ranks, or half of the cells that all launches have. */
static bool is_summary_row(const TimingsTable *table, const TimingsRow *row, const ColumnCounts *counts) {
    size_t empty_count = 0;
    for (size_t column = 0; column < table->file.names.count; column++) {
        const TimingsColumn *column_info = &table->columns[column];
        const ColumnCounts *count = &counts[column];
        CsvSummary summary = classify_cell(table, row, column);
        bool is_numeric = count->number_count && !count->text_count;
        if (summary && (column_info->role == ROLE_LAUNCH || column_info->hint == HINT_COUNTER ||
                        (is_numeric && summary != CSV_SUMMARY_OTHER)))
            return true;
        bool is_missing = !*timings_get_cell(table, row, column) && column_info->role != ROLE_TIME &&
                          !count->empty_count && count->number_count + count->text_count;
        if (is_missing && (column_info->role == ROLE_RANKS || column_info->role == ROLE_LAUNCH))
            return true;
        empty_count += is_missing;
    }
    /* The label and the time are not counted. */
    return empty_count && 2 * empty_count + 2 >= table->file.names.count;
}

static double parse_time_or_nan(TimingsTable *table, const TimingsRow *row) {
    double time;
    return timings_parse_number(table, row, (size_t)table->role_columns[ROLE_TIME], &time) ? NAN : time;
}

/* A spreadsheet's total may fill every cell, with the sum of the ranks too. */
static bool ends_with_grand_total(TimingsTable *table, const bool *has_label) {
    const TimingsRow *row = &table->rows.items[table->rows.count - 1];
    if (classify_cell(table, row, 0) != CSV_SUMMARY_SUM)
        return false;
    double sum = 0;
    for (size_t i = 0; i < table->rows.count; i++)
        sum += has_label[i] ? 0 : fmax(parse_time_or_nan(table, &table->rows.items[i]), 0);
    return table->rows.count > 2 && fabs(parse_time_or_nan(table, row) - sum) <= CSV_TOTAL_TOLERANCE * sum;
}

static void drop_summary_rows(TimingsTable *table) {
    AUTO_FREE bool *has_label = memory_allocate(table->rows.count + 1, sizeof *has_label);
    AUTO_FREE ColumnCounts *counts = count_cells(table, has_label);
    size_t kept_count = 0, row_count = table->rows.count;
    bool ends_with_total = row_count && ends_with_grand_total(table, has_label);
    for (size_t i = 0; i < table->rows.count; i++) {
        const TimingsRow *row = &table->rows.items[i];
        if ((ends_with_total && i + 1 == row_count) || (has_label[i] && is_summary_row(table, row, counts)))
            strings_addf(&table->import->notes, "%s, line %zu: skipped a row of totals or averages",
                         table->file.path, row->line);
        else
            table->rows.items[kept_count++] = *row;
    }
    table->rows.count = kept_count;
}

/* The column's own numbers take precedence over the rest of the file, where 4.1 may be a version. */
static char find_decimal_mark(const TimingsTable *table, size_t column) {
    bool has_point = false, has_comma = false, has_integer = false, has_grouping = false;
    EACH (row, &table->rows) {
        CsvField field = get_field(table, row, column);
        char shown = csv_infer_decimal_mark(field);
        has_point |= shown == '.';
        has_comma |= shown == ',';
        has_integer |= field.size && strspn(field.text, "0123456789") == field.size;
        has_grouping |= csv_is_likely_point_grouped(field);
    }
    if (has_point != has_comma)
        return has_point ? '.' : ',';
    bool is_ambiguous = has_point || (has_integer && has_grouping && table->file.decimal != ',');
    return (char)(is_ambiguous ? CSV_BOTH_MARKS : table->file.decimal);
}

Status timings_parse_number(TimingsTable *table, const TimingsRow *row, size_t column, double *value) {
    TimingsColumn *column_info = &table->columns[column];
    CsvField field = get_field(table, row, column);
    CsvNumber number;
    CsvKind kind = csv_parse_number(
        field, (char)(table->import->decimal ? table->import->decimal : CSV_BOTH_MARKS), &number);
    if (kind == CSV_AMBIGUOUS) {
        if (!column_info->has_decimal)
            column_info->decimal = find_decimal_mark(table, column);
        column_info->has_decimal = true;
        kind = csv_parse_number(field, column_info->decimal, &number);
    }
    *value = number.float64;
    return kind <= CSV_MISSING ? STATUS_OK
                               : csv_report_non_number(&table->file, row->line, column, field, kind);
}

static Status reject_cell(const TimingsTable *table, const TimingsRow *row, ColumnRole role,
                          const char *expected) {
    return FAILURE(STATUS_BAD_INPUT, "%s, line %zu: '%s' needs %s, not '%s'", table->file.path, row->line,
                   table->file.names.items[table->role_columns[role]], expected,
                   timings_get_text(table, row, role, ""));
}

/* Leaves `value` alone if there is no such column. An empty cell is allowed only where `is_optional`. */
static Status parse_count(TimingsTable *table, const TimingsRow *row, ColumnRole role, double min, double max,
                          bool is_optional, double *value) {
    const char *text = timings_get_text(table, row, role, nullptr);
    if (table->role_columns[role] < 0 || (!text && is_optional))
        return STATUS_OK;
    uint64_t bytes;
    if (role == ROLE_BYTES && text && strpbrk(text, "KMGBkmgb") && parse_size("", text, &bytes) == STATUS_OK)
        *value = (double)bytes;
    else
        TRY(timings_parse_number(table, row, (size_t)table->role_columns[role], value));
    if (*value >= min && *value <= max && *value == floor(*value))
        return STATUS_OK;
    AUTO_FREE char *expected = text_format("a whole number from %.0f to %.0f", min, max);
    return reject_cell(table, row, role, expected);
}

static bool has_only_time(const TimingsTable *table, const TimingsRow *row) {
    for (size_t column = 0; column < table->file.names.count; column++)
        if (table->columns[column].role != ROLE_TIME && *timings_get_cell(table, row, column))
            return false;
    return true;
}

static bool has_numbered_launch(const TimingsTable *table, const TimingsRow *row) {
    return isdigit((unsigned char)*timings_get_text(table, row, ROLE_LAUNCH, ""));
}

static Status parse_row(TimingsTable *table, TimingsRow *row) {
    const char *benchmark = timings_get_text(table, row, ROLE_BENCHMARK, "");
    if (table->role_columns[ROLE_BENCHMARK] >= 0 && !*benchmark)
        return reject_cell(table, row, ROLE_BENCHMARK, "a name in every row");
    TRY(timings_parse_number(table, row, (size_t)table->role_columns[ROLE_TIME], &row->seconds));
    row->seconds *= table->time_unit;
    if (!isnan(row->seconds) && !(row->seconds >= 1e-15 && row->seconds <= 1e12))
        return reject_cell(table, row, ROLE_TIME, "a positive time, from 1e-15 to 1e12 seconds");
    row->threads = 1;
    row->bytes = -1;
    TRY(parse_count(table, row, ROLE_RANKS, 1, 1 << 20, false, &row->ranks));
    TRY(parse_count(table, row, ROLE_THREADS, 1, 1 << 10, true, &row->threads));
    return parse_count(table, row, ROLE_BYTES, 0, 0x1p50, !import_count_messages(benchmark), &row->bytes);
}

/* A row unlike the others may be a total under an unknown label or none, or a warm-up. */
static Status check_row_is_launch(const TimingsTable *table, const TimingsRow *row, bool is_numbered) {
    if (is_numbered && !has_numbered_launch(table, row))
        return reject_cell(table, row, ROLE_LAUNCH,
                           "a number as in the other rows (remove a row that is no launch)");
    if (has_only_time(table, row) && !has_only_time(table, table->rows.items))
        return FAILURE(
            STATUS_BAD_INPUT,
            "%s, line %zu has a time and nothing else; complete the row, or remove it if it is a total",
            table->file.path, row->line);
    return STATUS_OK;
}

Status timings_load_rows(TimingsTable *table) {
    TRY(read_cells(table));
    drop_summary_rows(table);
    if (!table->rows.count)
        return FAILURE(STATUS_BAD_INPUT, "%s has no rows below its header; add one for each launch",
                       table->file.path);
    size_t numbered_count = 0;
    EACH (row, &table->rows)
        numbered_count += has_numbered_launch(table, row);
    EACH (row, &table->rows) {
        TRY(parse_row(table, row));
        TRY(check_row_is_launch(table, row, 2 * numbered_count >= table->rows.count));
    }
    return STATUS_OK;
}

/* A file cannot declare its results as measured. */
Source timings_get_source(const TimingsTable *table, const TimingsRow *row) {
    static const Source SOURCES[] = {SOURCE_EMULATED, SOURCE_SIMULATED, SOURCE_PUBLISHED};
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        if (strcasecmp(timings_get_text(table, row, ROLE_SOURCE, ""), source_names[SOURCES[i]]) == 0)
            return SOURCES[i];
    return SOURCE_IMPORTED;
}

char *timings_format_series_key(const TimingsTable *table, const TimingsRow *row) {
    Bytes key = {};
    for (size_t i = 0; i <= ROLE_SOURCE + row->parameters.count; i++) {
        const char *text = i <= ROLE_SOURCE ? timings_get_text(table, row, (ColumnRole)i, "")
                                            : row->parameters.items[i - ROLE_SOURCE - 1];
        bytes_append(&key, text, strlen(text));
        PUSH(&key, '\x1f');
    }
    PUSH(&key, '\0');
    return key.items;
}

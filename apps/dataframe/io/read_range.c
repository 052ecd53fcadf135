#include "apps/dataframe/io/read_range.h"

enum { SHORT_TEXT = 32 };

static void read_texts(CsvScanner *scanner, ColumnReader *column_reader, bool verbatim) {
    Column *column = column_reader->column;
    size_t rows = scanner->rows.count, batch = scanner->starts.items[scanner->starts.count - 1];
    column_reserve(column, column->length + rows);
    /* A wide table's batch is far larger than one column's part of it. */
    if (column->bytes.count + batch + COLUMN_PADDING > column->bytes.capacity) {
        size_t needed = 0;
        for (size_t row = 0; row < rows; row++)
            needed += csv_get_raw_field(scanner, scanner->rows.items[row] + column_reader->source).size;
        column_reserve_bytes(column, needed);
    }
    char *bytes = column->bytes.items;
    uint64_t *ends = column->offsets + column->length + 1, used = column->bytes.count;
    uint8_t *types = column->types + column->length;
    for (size_t row = 0, source = column_reader->source; row < rows; row++) {
        CsvField field = csv_get_field(scanner, row, source);
        bool missing = verbatim ? !field.size : csv_is_missing(field);
        memcpy(bytes + used, field.text, SHORT_TEXT);
        if (field.size > SHORT_TEXT)
            memcpy(bytes + used, field.text, field.size);
        ends[row] = used += missing ? 0 : field.size;
        types[row] = missing ? MMF_MISSING : MMF_STRING;
    }
    column->bytes.count = used;
    column->length += rows;
}

static void convert_to_float64(Column *column) {
    for (size_t i = 0; i < column->length; i++) {
        double float64 = (double)column->integers[i];
        memcpy(column->float64s + i, &float64, sizeof float64);
    }
    column->type = MMF_FLOAT64;
}

/* Records a field that is not a plain number, and returns the kind to store it as. */
static CsvKind record_non_number(CsvScanner *scanner, ColumnReader *column_reader, size_t row, CsvKind kind,
                                 CsvNumber *number) {
    CsvField field = csv_get_field(scanner, row, column_reader->source);
    if (kind == CSV_TEXT && column_reader->droppable && csv_is_boolean(field)) {
        column_reader->seen |= SEEN_BOOLEAN;
        *number = (CsvNumber){field.size == 4, field.size == 4};
        return CSV_INTEGER;
    }
    if (kind == CSV_TEXT || !(column_reader->seen & SEEN_AMBIGUOUS))
        column_reader->non_number_offset = csv_get_row_offset(scanner, row);
    column_reader->seen |= kind == CSV_TEXT ? SEEN_TEXT : SEEN_AMBIGUOUS;
    if (kind == CSV_TEXT && column_reader->droppable && !column_reader->in_unit) {
        column_reader->unit = quantity_parse_unit(field);
        column_reader->seen |= unit_is_set(&column_reader->unit) ? SEEN_UNIT : 0;
    }
    /* Reading stops here, so the next row is the last chance to see that the column also has numbers. */
    if (kind == CSV_TEXT && row + 1 < scanner->rows.count &&
        csv_parse_number(csv_get_field(scanner, row + 1, column_reader->source), column_reader->decimal,
                         &(CsvNumber){}) <= CSV_FLOAT64)
        column_reader->seen |= 1u << MMF_FLOAT64;
    return kind;
}

static bool has_decimal_mark(CsvField field, char mark) {
    return memchr(field.text, mark, field.size) && csv_infer_decimal_mark(field) == mark;
}

static char get_decimal_mark(const ColumnReader *column_reader) {
    return (char)(column_reader->infers_decimal ? type_set_get_decimal_mark(column_reader->seen)
                                                : column_reader->decimal);
}

/* Also notes a number that can only be read with a decimal mark that the column is not known to have. */
static CsvKind read_number(CsvField field, ColumnReader *column_reader, CsvNumber *number) {
    char mark = get_decimal_mark(column_reader);
    CsvKind kind = column_reader->in_unit
                       ? quantity_parse_number(field, &column_reader->unit, mark, number, &field)
                       : csv_parse_number(field, mark, number);
    if (kind != CSV_FLOAT64 && !(kind == CSV_INTEGER && column_reader->in_unit))
        return kind;
    if (mark != CSV_BOTH_MARKS && has_decimal_mark(field, mark == ',' ? '.' : ','))
        column_reader->seen |= SEEN_OTHER_MARK;
    /* A unit hid the mark when the file was opened. */
    if (mark == CSV_BOTH_MARKS || (!mark && column_reader->in_unit && !(column_reader->seen & SEEN_POINT))) {
        char shown = csv_infer_decimal_mark(field);
        column_reader->seen |= shown == '.' ? SEEN_POINT : shown == ',' ? SEEN_COMMA : 0;
    }
    return kind;
}

/* Parses a column of int64 from the batch's first row on, and returns the first row that is no integer. */
static size_t read_integers(CsvScanner *scanner, ColumnReader *column_reader) {
    Column *column = column_reader->column;
    int64_t *integers = column->integers + column->length;
    size_t row = 0, row_count = scanner->rows.count, source = column_reader->source;
    char mark = get_decimal_mark(column_reader);
    for (CsvNumber number; row < row_count; row++) {
        if (csv_parse_number(csv_get_field(scanner, row, source), mark, &number) != CSV_INTEGER)
            break;
        integers[row] = number.integer;
    }
    column->length += row;
    column_reader->seen |= row ? 1u << MMF_INT64 : 0;
    return row;
}

/* Stops at the first text. */
static void read_numbers(CsvScanner *scanner, ColumnReader *column_reader) {
    static const TypeSet seen_as[] = {1u << MMF_INT64, 1u << MMF_FLOAT64, 1u << MMF_MISSING};
    Column *column = column_reader->column;
    size_t rows = scanner->rows.count;
    column_reserve(column, column->length + rows);
    size_t first_row =
        column->type == MMF_INT64 && !column_reader->in_unit ? read_integers(scanner, column_reader) : 0;
    for (size_t row = first_row; row < rows; row++) {
        if (column->type == MMF_FLOAT64 && !column_reader->in_unit) {
            size_t run =
                csv_parse_float64_column(scanner, column_reader->source, row, get_decimal_mark(column_reader),
                                         column->float64s + column->length);
            for (size_t i = 0; i < run && !(column_reader->seen & seen_as[CSV_FLOAT64]); i++)
                column_reader->seen |=
                    seen_as[isnan(column->float64s[column->length + i]) ? CSV_MISSING : CSV_FLOAT64];
            column->length += run;
            row += run;
            if (row == rows)
                break;
        }
        CsvNumber number;
        CsvKind kind =
            read_number(csv_get_field(scanner, row, column_reader->source), column_reader, &number);
        if (kind <= CSV_MISSING)
            column_reader->seen |= seen_as[kind];
        else
            kind = record_non_number(scanner, column_reader, row, kind, &number);
        if (kind == CSV_TEXT)
            return;
        if (kind != CSV_INTEGER && column->type == MMF_INT64)
            convert_to_float64(column);
        if (column->type == MMF_INT64)
            column->integers[column->length++] = number.integer;
        else
            column->float64s[column->length++] = number.float64;
    }
}

static void read_batch(const ReadRange *range, CsvScanner *scanner, ColumnReader *column_reader, bool first) {
    if (column_reader->column->type != MMF_STRING) {
        read_numbers(scanner, column_reader);
        if (!(column_reader->seen & SEEN_TEXT))
            return;
        column_replace(&column_reader->column,
                       first && !column_reader->droppable ? column_create(MMF_STRING, 0) : nullptr);
    }
    if (column_reader->column)
        read_texts(scanner, column_reader, range->verbatim);
}

/* Reserves capacity for the whole range, extrapolated from the bytes read so far. */
static void reserve_remaining_rows(const ReadRange *range, size_t position, size_t rows,
                                   ColumnReader **active, size_t count) {
    if (position >= range->end)
        return;
    double growth = 1.05 * (double)(range->end - range->begin) / (double)(position - range->begin);
    Column **columns = memory_allocate(count, sizeof(Column *));
    for (size_t c = 0; c < count; c++) {
        columns[c] = active[c]->column;
        if (columns[c] && columns[c]->type == MMF_STRING)
            column_reserve_bytes(columns[c], (size_t)((double)columns[c]->bytes.count * growth));
    }
    columns_reserve(columns, count, (size_t)((double)rows * growth) + 8);
    free(columns);
}

CsvScanner range_read(const ReadRange *range, ColumnReader *column_readers, size_t count, size_t *rows) {
    VECTOR(ColumnReader *) active = {};
    for (ColumnReader *column_reader = column_readers; column_reader < column_readers + count;
         column_reader++)
        if (!column_reader->column && !(column_reader->as_text && column_reader->droppable)) {
            column_reader->column = column_create(column_reader->as_text ? MMF_STRING
                                                  : range->as_float64    ? MMF_FLOAT64
                                                                         : MMF_INT64,
                                                  0);
            column_reader->seen = column_reader->as_text ? SEEN_TEXT : 0;
            column_reader->non_number_offset = 0;
            column_reader->unit = column_reader->in_unit ? column_reader->unit : (Unit){};
            PUSH(&active, column_reader);
        }
    CsvScanner scanner = csv_scanner_create(range->file, range->begin, range->end);
    /* Each column should get a few cache lines from a batch. */
    size_t wide_batch_bytes = active.count < 8192 ? active.count * 512 : 4 << 20;
    scanner.batch_bytes = wide_batch_bytes > scanner.batch_bytes ? wide_batch_bytes : scanner.batch_bytes;
    size_t released = range->begin;
    for (*rows = 0; (active.count || range->consumer) && csv_scan_batch(&scanner);
         *rows += scanner.rows.count) {
        EACH (column_reader, &active)
            if ((*column_reader)->column)
                read_batch(range, &scanner, *column_reader, !*rows);
        if (range->consumer)
            range->consumer->consume(range->consumer->context, &scanner);
        else if (!*rows && scanner.rows.count)
            reserve_remaining_rows(range, scanner.position, scanner.rows.count, active.items, active.count);
        csv_release_pages(range->file, &released, scanner.position);
    }
    free(active.items);
    return scanner;
}

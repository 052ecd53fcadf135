/* The rows of a CSV file do not depend on the batches or ranges in which it is read, and its numbers are
 * strtod's. */
#include "harness/csv/csv.h"
#include "harness/csv/dialect.h"
#include "harness/csv/number.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static void check_number(const CsvFile *file, CsvField field) {
    CsvNumber number;
    CsvKind kind = csv_parse_number(field, file->decimal, &number);
    char *text = copy_to_string((const uint8_t *)field.text, field.size), *end;
    double plain = strtod(text, &end);
    if (kind <= CSV_FLOAT64 && file->decimal == '.' && end == text + field.size)
        REQUIRE(number.float64 == plain);
    if (kind == CSV_INTEGER)
        REQUIRE(number.float64 == (double)number.integer);
    free(text);
}

static void check_column(CsvScanner *scanner, size_t column) {
    double *reals = memory_allocate(scanner->rows.count, sizeof *reals);
    size_t done = csv_parse_float64_column(scanner, column, 0, scanner->file->decimal, reals);
    for (size_t row = 0; row < done; row++) {
        CsvNumber number;
        REQUIRE(csv_parse_number(csv_get_field(scanner, row, column), scanner->file->decimal, &number) <=
                CSV_MISSING);
        REQUIRE(number.float64 == reals[row] || (isnan(number.float64) && isnan(reals[row])));
    }
    free(reals);
}

/* Appends the fields of the rows that start in a range, and returns where it stopped, or 0 at a problem. */
static size_t read_range(const CsvFile *file, size_t begin, size_t end, size_t batch_bytes, Bytes *fields) {
    CsvScanner scanner = csv_scanner_create(file, begin, end);
    scanner.batch_bytes = batch_bytes ? batch_bytes : scanner.batch_bytes;
    while (csv_scan_batch(&scanner)) {
        for (size_t row = 0; row < scanner.rows.count; row++)
            for (size_t column = 0; column < file->names.count; column++) {
                CsvField field = csv_get_field(&scanner, row, column);
                bytes_append(fields, &field.size, sizeof field.size);
                bytes_append(fields, field.text, field.size);
                if (!batch_bytes)
                    check_number(file, field);
            }
        for (size_t column = 0; column < file->names.count && !batch_bytes; column++)
            check_column(&scanner, column);
    }
    Status status = csv_scanner_get_status(&scanner);
    require_success_or_input_error(status);
    size_t stop = status ? 0 : scanner.position;
    csv_scanner_free(&scanner);
    return stop;
}

static void check_ranges(const CsvFile *file) {
    Bytes whole = {}, pieces = {};
    size_t middle = (file->body + file->size) / 2;
    bool sound = read_range(file, file->body, file->size, 0, &whole);
    size_t stop = read_range(file, file->body, middle, 64, &pieces);
    REQUIRE(sound == (stop && read_range(file, stop, file->size, 128, &pieces)));
    REQUIRE(!sound || (whole.count == pieces.count &&
                       (!whole.count || memcmp(whole.items, pieces.items, whole.count) == 0)));
    REQUIRE(csv_guess_row_start(file, middle) >= middle);
    free(whole.items);
    free(pieces.items);
}

static void check_rows(const CsvFile *file) {
    CsvReader reader = csv_reader_create(file);
    for (size_t line = 0; csv_read_row(&reader); line = reader.line) {
        REQUIRE(reader.line > line && reader.fields.count == file->names.count);
        require_success_or_input_error(csv_read_number(&reader, 0, &(double){}));
    }
    require_success_or_input_error(csv_reader_finish(&reader));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Allocated, not mapped, so that a read past the padding is seen. */
    CsvFile file = {.path = text_copy("table.csv"),
                    .data = memcpy(memory_allocate(size + CSV_PADDING, 1), data, size),
                    .size = size};
    Status status = csv_detect_dialect(&file, &(CsvOptions){.expected = size % 2 ? "seconds" : nullptr});
    require_success_or_input_error(status);
    if (!status) {
        REQUIRE(file.names.count && file.body <= size);
        check_ranges(&file);
        check_rows(&file);
    }
    csv_close_file(&file);
    return 0;
}

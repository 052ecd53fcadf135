#include "harness/csv/scanner.h"

#include "harness/csv/blocks.h"
#include "harness/util/mapping_guard.h"

#include <string.h>
#include <utf8proc.h>

enum { BATCH_BYTES = 32 << 10, MAX_ROW_MIB = 256 };

/* The length of the longest prefix that is UTF-8 without NUL. */
static size_t measure_valid_prefix(const char *text, size_t size) {
    const uint64_t byte_ones = 0x0101010101010101;
    size_t at = 0;
    while (at < size) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        uint64_t non_ascii = ((word - byte_ones) | word) & byte_ones * 0x80;
        at += non_ascii ? (size_t)__builtin_ctzll(non_ascii) / 8 : 8;
        if (!non_ascii || at >= size)
            continue;
        int32_t code;
        ssize_t length = utf8proc_iterate((const uint8_t *)text + at, (ssize_t)(size - at), &code);
        if (length < 0 || !code)
            return at;
        at += (size_t)length;
    }
    return size;
}

CsvScanner csv_scanner_create(const CsvFile *file, size_t begin, size_t end) {
    return (CsvScanner){.file = file,
                        .position = begin,
                        .end = end,
                        .batch_bytes = BATCH_BYTES,
                        .max_row_bytes = (size_t)MAX_ROW_MIB << 20};
}

bool csv_scan_lines(CsvScanner *scanner) {
    if (scanner->error || scanner->position >= scanner->end)
        return false;
    size_t requested_bytes = scanner->end - scanner->position,
           remaining = scanner->file->size - scanner->position;
    scanner->base = scanner->file->data + scanner->position;
    scanner->starts.count = scanner->row_ends.count = 0;
    PUSH(&scanner->starts, 0);
    bool non_ascii = csv_scan_blocks(scanner, requested_bytes < scanner->batch_bytes ? requested_bytes
                                                                                     : scanner->batch_bytes);
    CsvOffsets *ends = &scanner->row_ends;
    if (!ends->count)
        return false;
    scanner->error = CSV_NO_ERROR; /* The lines before the error are valid; the next batch reports it. */
    while (ends->count > 1 && scanner->starts.items[ends->items[ends->count - 2]] >= requested_bytes)
        ends->count--;
    size_t size = scanner->starts.items[ends->items[ends->count - 1]];
    size = size < remaining ? size : remaining;
    size_t valid = non_ascii ? measure_valid_prefix(scanner->base, size) : size;
    if (valid < size) {
        scanner->error = CSV_NOT_UTF8;
        scanner->error_offset = scanner->position + valid;
        return false;
    }
    scanner->position += size;
    return true;
}

static bool are_fields_blank(CsvScanner *scanner, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        CsvField field = csv_unquote_field(scanner->file, csv_get_raw_field(scanner, i), &scanner->unquoted);
        for (size_t at = 0; at < field.size; at++)
            if (field.text[at] != ' ' && field.text[at] != '\t')
                return false;
    }
    return true;
}

static int compare_offsets(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

[[gnu::noinline]] static void remove_excluded_rows(CsvScanner *scanner) {
    const size_t *excluded = scanner->file->excluded_rows.items;
    size_t excluded_count = scanner->file->excluded_rows.count, kept_count = 0;
    for (size_t row = 0; row < scanner->rows.count; row++) {
        size_t offset = csv_get_row_offset(scanner, row);
        if (!bsearch(&offset, excluded, excluded_count, sizeof offset, compare_offsets))
            scanner->rows.items[kept_count++] = scanner->rows.items[row];
    }
    scanner->rows.count = kept_count;
}

bool csv_scan_batch(CsvScanner *scanner) {
    scanner->rows.count = 0;
    if (!csv_scan_lines(scanner))
        return false;
    RESERVE(&scanner->rows, scanner->row_ends.count);
    const uint32_t *starts = scanner->starts.items, *ends = scanner->row_ends.items;
    uint32_t *rows = scanner->rows.items, first = 0;
    size_t columns = scanner->file->names.count, count = 0, lines = scanner->row_ends.count;
    for (size_t line = 0; line < lines; first = ends[line++]) {
        size_t end = ends[line], fields = end - first;
        if (starts[end] - starts[first] == fields)
            continue;
        if (fields == columns || (fields > columns && are_fields_blank(scanner, first + columns, end))) {
            rows[count++] = first;
        } else if (!are_fields_blank(scanner, first, end)) {
            scanner->error = CSV_FIELD_COUNT;
            scanner->error_offset = (size_t)(scanner->base - scanner->file->data) + starts[first];
            scanner->error_field_count = fields;
            break;
        }
    }
    scanner->rows.count = count;
    if (scanner->file->excluded_rows.count)
        remove_excluded_rows(scanner);
    return count || !scanner->error;
}

size_t csv_count_line_ends(const CsvFile *file, size_t begin, size_t end) {
    size_t count = 0;
    for (const char *byte = file->data + begin; byte < file->data + end; byte++)
        count += *byte == '\n' || (*byte == '\r' && byte[1] != '\n');
    return count;
}

Status csv_scanner_get_status(const CsvScanner *scanner) {
    TRY(mapping_guard_check(scanner->file->guard));
    if (!scanner->error)
        return STATUS_OK;
    const char *path = scanner->file->path;
    size_t line = 1 + csv_count_line_ends(scanner->file, 0, scanner->error_offset);
    size_t columns = scanner->file->names.count, fields = scanner->error_field_count;
    switch (scanner->error) {
    case CSV_OPEN_QUOTE:
        return FAILURE(STATUS_BAD_INPUT,
                       "%s line %zu: a quote in this row is never closed; close it, or check that the file "
                       "is whole",
                       path, line);
    case CSV_AFTER_QUOTE:
        return FAILURE(STATUS_BAD_INPUT,
                       "%s line %zu: text follows a closing quote; double each quote within a quoted field, "
                       "and look above for one left open",
                       path, line);
    case CSV_LONG_ROW:
        return FAILURE(STATUS_BAD_INPUT,
                       "%s line %zu: the row is longer than the limit of %d MiB; look for a quote left open",
                       path, line, MAX_ROW_MIB);
    case CSV_FIELD_COUNT:
        return FAILURE(STATUS_BAD_INPUT, "%s line %zu has %zu field%s, but the header has %zu; %s", path,
                       line, fields, fields == 1 ? "" : "s", columns,
                       fields > columns ? "quote fields that hold the separator, and name every column"
                                        : "complete the row or remove it");
    default:
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is not UTF-8 text at byte offset %zu (line %zu); name its encoding with "
                       "--encoding, or save it as CSV",
                       path, scanner->error_offset, line);
    }
}

void csv_scanner_free(CsvScanner *scanner) {
    free(scanner->starts.items);
    free(scanner->rows.items);
    free(scanner->row_ends.items);
    free(scanner->unquoted.items);
}

static bool is_plausible_row_start(const CsvFile *file, size_t offset) {
    enum { ROWS_CHECKED = 8 };
    CsvScanner scanner = csv_scanner_create(file, offset, file->size);
    scanner.batch_bytes = CSV_BLOCK;
    scanner.max_row_bytes = 16 << 20;
    for (size_t rows = 0; rows < ROWS_CHECKED && csv_scan_batch(&scanner);)
        rows += scanner.rows.count ? scanner.rows.count : 1;
    csv_scanner_free(&scanner);
    return !scanner.error;
}

size_t csv_guess_row_start(const CsvFile *file, size_t offset) {
    enum { LINES_TRIED = 4096 };
    if (offset <= file->body)
        return file->body;
    size_t tried = 0;
    for (; offset < file->size; offset++)
        if (csv_is_line_end(file->data[offset - 1]) &&
            (++tried > LINES_TRIED || is_plausible_row_start(file, offset)))
            break;
    return offset;
}

CsvField csv_unquote_field(const CsvFile *file, CsvField raw, Bytes *buffer) {
    const char *text = raw.text, *end = text + raw.size;
    while (file->padded && text < end && *text == ' ')
        text++;
    bool quoted = text < end && *text == '"';
    while ((quoted || file->padded) && text < end && end[-1] == ' ')
        end--;
    if (!quoted)
        return (CsvField){text, (size_t)(end - text)};
    size_t size = (size_t)(--end - ++text);
    if (!memchr(text, '"', size))
        return (CsvField){text, size};
    buffer->count = 0;
    RESERVE(buffer, size + CSV_PADDING);
    for (; text < end; text += 1 + (*text == '"'))
        buffer->items[buffer->count++] = *text;
    return (CsvField){buffer->items, buffer->count};
}

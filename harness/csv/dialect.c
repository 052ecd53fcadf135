#include "harness/csv/dialect.h"

#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include "harness/csv/number.h"

#include <string.h>

enum { SAMPLE_ROWS = 200, MIN_ROWS = 12, SAMPLE_BYTES = 64 << 10, MAX_COLUMNS = 1 << 20 };

/* Field statistics of a row that is not blank. */
typedef struct {
    size_t offset, end, fields;
    size_t filled, used;                 /* the number of non-empty fields, and the index after the last */
    size_t numbers, points, commas;      /* numbers, and those that show their decimal mark */
    uint64_t integer_mask, grouped_mask; /* of the first 64 columns: those like 950, and those like 1.200 */
    bool after_blank, starts_blank, has_expected, padded;
} RowProfile;

typedef struct {
    VECTOR(RowProfile) rows;
    size_t width, votes; /* the commonest number of fields, and how many rows have it */
    CsvScanner scanner;  /* only its `error` is valid */
} Sample;

static bool is_ignored_in_name(char byte) {
    return byte == ' ' || byte == '_' || byte == '-';
}

static int fold_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

bool csv_match_names(CsvField field, const char *name) {
    for (const char *text = field.text, *end = text + field.size;; text++, name++) {
        while (text < end && is_ignored_in_name(*text))
            text++;
        while (is_ignored_in_name(*name))
            name++;
        if (text == end || !*name || fold_case(*text) != fold_case(*name))
            return text == end && !*name;
    }
}

static RowProfile profile_row(CsvScanner *scanner, size_t first, size_t end, const char *expected) {
    size_t base = (size_t)(scanner->base - scanner->file->data);
    RowProfile row = {.offset = base + scanner->starts.items[first],
                      .end = base + scanner->starts.items[end],
                      .fields = end - first,
                      .padded = end - first > 1};
    for (size_t i = first; i < end; i++) {
        CsvField raw = csv_get_raw_field(scanner, i),
                 field = csv_unquote_field(scanner->file, raw, &scanner->unquoted);
        row.padded &= i == first || !raw.size || *raw.text == ' ';
        row.starts_blank |= i == first && !field.size;
        if (!field.size)
            continue;
        row.filled++;
        row.used = i - first + 1;
        row.has_expected |= expected && csv_match_names(field, expected);
        CsvKind kind = csv_parse_number(field, '.', &(CsvNumber){});
        if (kind <= CSV_FLOAT64) {
            char shown = csv_infer_decimal_mark(field);
            uint64_t bit = i - first < 64 ? UINT64_C(1) << (i - first) : 0;
            row.integer_mask |= kind == CSV_INTEGER ? bit : 0;
            row.grouped_mask |= bit && !shown && csv_is_likely_point_grouped(field) ? bit : 0;
            row.numbers++;
            row.points += shown == '.';
            row.commas += shown == ',';
        }
    }
    return row;
}

static Sample sample_rows(const CsvFile *file, const char *expected) {
    Sample sample = {.scanner = csv_scanner_create(file, file->body, file->size)};
    CsvScanner *scanner = &sample.scanner;
    scanner->batch_bytes = 4096;
    bool after_blank = false, is_complete = false;
    while (!is_complete && csv_scan_lines(scanner)) {
        for (size_t i = 0, first = 0; i < scanner->row_ends.count && !is_complete;) {
            RowProfile row = profile_row(scanner, first, scanner->row_ends.items[i], expected);
            first = scanner->row_ends.items[i++];
            row.after_blank = after_blank;
            bool rest_of_crlf = row.offset && memcmp(file->data + row.offset - 1, "\r\n", 2) == 0;
            after_blank = !row.filled && (after_blank || !rest_of_crlf);
            if (row.filled)
                PUSH(&sample.rows, row);
            is_complete = sample.rows.count >= (row.end > SAMPLE_BYTES ? MIN_ROWS : SAMPLE_ROWS);
        }
    }
    csv_scanner_free(scanner);
    EACH (row, &sample.rows) {
        size_t votes = 0;
        EACH (other, &sample.rows)
            votes += other->fields == row->fields;
        if (votes > sample.votes || (votes == sample.votes && row->fields > sample.width)) {
            sample.votes = votes;
            sample.width = row->fields;
        }
    }
    return sample;
}

/* The separator that splits the most rows into the same number of fields. Commas also occur within fields, so
 * they lose ties. A file of one column counts as comma-separated. */
static Sample choose_separator(CsvFile *file, const char *expected) {
    Sample best = {};
    char chosen = ',';
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        size_t body_size = file->size - file->body;
        if (!memchr(file->data + file->body, *candidate, body_size < 1 << 20 ? body_size : 1 << 20))
            continue;
        file->separator = *candidate;
        Sample sample = sample_rows(file, expected);
        if (sample.width > 1 && sample.votes > best.votes) {
            free(best.rows.items);
            best = sample;
            chosen = *candidate;
        } else {
            free(sample.rows.items);
        }
    }
    file->separator = chosen;
    return best.votes ? best : sample_rows(file, expected);
}

/* How many columns hold anything. */
static size_t count_used_columns(const Sample *sample) {
    size_t used = 0;
    EACH (row, &sample->rows)
        if (row->fields == sample->width && row->used > used)
            used = row->used;
    return used;
}

/* The first row that spans the table. Rows above it are titles, unless the nearest may be a header with too
 * few names: choosing that one gives an error rather than a lost row. */
static const RowProfile *find_header(const Sample *sample) {
    size_t used = count_used_columns(sample);
    const RowProfile *first = sample->rows.items, *end = first + sample->rows.count, *row = first;
    while (row < end && !(row->used >= used && 2 * (row->filled + row->starts_blank) > used))
        row++;
    for (const RowProfile *named = first; named < end && named < first + MIN_ROWS; named++)
        if (named->has_expected && (named->used >= used || (named->filled > 1 && named + 1 == row)))
            return named;
    if (row == end || row == first)
        return first;
    bool is_clear_header = !row->numbers && row + 1 < end && row[1].numbers;
    if (row->after_blank || is_clear_header)
        return row;
    return row[-1].filled > 1 || row[-1].has_expected || row->numbers == row->filled ? row - 1 : row;
}

/* Adds `name`, with a suffix if it is in use, and frees it. `suffixes` has each name's last suffix. */
static void add_unique_name(StringMap *names, size_t *suffixes, char *name) {
    ptrdiff_t index = string_map_find(names, name);
    while (!string_map_add(names, name)) {
        free(name);
        name = text_format("%s.%zu", names->keys.items[index], ++suffixes[index]);
    }
    free(name);
}

static void read_names(CsvFile *file, const RowProfile *header, size_t count) {
    CsvScanner scanner = csv_scanner_create(file, header->offset, header->offset + 1);
    AUTO(string_map_free) StringMap names = {};
    AUTO_FREE size_t *suffixes = memory_allocate(count, sizeof *suffixes);
    bool scanned = csv_scan_lines(&scanner);
    for (size_t i = 0; scanned && i < count; i++) {
        CsvField field = csv_unquote_field(file, csv_get_raw_field(&scanner, i), &scanner.unquoted);
        char *spaced = text_format("%.*s", (int)field.size, field.text), *name = text_trim(spaced);
        add_unique_name(&names, suffixes, *name ? text_copy(name) : text_format("Unnamed: %zu", i));
        free(spaced);
    }
    file->names = STEAL(names.keys);
    csv_scanner_free(&scanner);
}

/* Locales that group thousands with points do not separate fields with commas. So in a comma-separated file
 * 1.234 has a decimal point, unless other numbers contradict that. */
static char choose_decimal(const Sample *sample, const RowProfile *header, char separator) {
    size_t points = 0, commas = 0;
    uint64_t integer_mask = 0, grouped_mask = 0;
    for (const RowProfile *row = header + 1; row < sample->rows.items + sample->rows.count; row++) {
        points += row->points;
        commas += row->commas;
        integer_mask |= row->integer_mask;
        grouped_mask |= row->grouped_mask;
    }
    if (!points != !commas)
        return points ? '.' : ',';
    return points || separator != ',' || integer_mask & grouped_mask ? CSV_BOTH_MARKS : 0;
}

/* Skips a byte-order mark, and the line "sep=;" that tells Excel the separator. */
static void skip_preamble(CsvFile *file) {
    file->body = text_starts_with(file->data, "\xEF\xBB\xBF") ? 3 : 0;
    const char *line = file->data + file->body;
    if (text_starts_with(line, "sep=") && line[4] > 0 && !strchr("\"\r\n", line[4]) &&
        strchr("\r\n", line[5])) {
        file->separator = line[4];
        file->body += 5;
    }
}

static Status apply_header(CsvFile *file, const Sample *sample, const CsvOptions *options) {
    if (!sample->rows.count) {
        TRY(csv_scanner_get_status(&sample->scanner));
        return FAILURE(STATUS_BAD_INPUT, "%s is empty; it needs a header row that names its columns",
                       file->path);
    }
    const RowProfile *header = find_header(sample);
    size_t used = count_used_columns(sample), count = used < header->fields ? used : header->fields;
    count = count > header->used ? count : header->used;
    if (count > MAX_COLUMNS)
        return FAILURE(STATUS_BAD_INPUT, "%s has %zu columns; the limit is %d", file->path, count,
                       MAX_COLUMNS);
    read_names(file, header, count);
    file->body = header->end < file->size ? header->end : file->size;
    file->padded = header->padded && header->used > 1;
    file->decimal =
        (char)(options->decimal ? options->decimal : choose_decimal(sample, header, file->separator));
    return STATUS_OK;
}

Status csv_detect_dialect(CsvFile *file, const CsvOptions *options) {
    skip_preamble(file);
    if (options->separator)
        file->separator = options->separator;
    file->padded = true;
    Sample sample =
        file->separator ? sample_rows(file, options->expected) : choose_separator(file, options->expected);
    Status status = apply_header(file, &sample, options);
    free(sample.rows.items);
    return status;
}

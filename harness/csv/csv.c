#include "harness/csv/csv.h"

#include "harness/csv/dialect.h"
#include "harness/csv/number.h"
#include "harness/util/files.h"
#include "harness/util/mapping_guard.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The limit for pipes and files in other encodings, which are loaded into memory. */
static const size_t MAX_LOADED_BYTES = (size_t)4 << 30;

/* Maps the file over a larger anonymous mapping, whose zeros are the padding. */
static Status map_file(CsvFile *file, size_t size) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s", file->path);
    char *data = mmap(nullptr, size + CSV_PADDING, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data != MAP_FAILED) {
        file->data = data;
        file->size = size;
        file->mapped = size + CSV_PADDING;
        data = mmap(data, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0);
    }
    Status status =
        data == MAP_FAILED ? FAILURE_ERRNO(STATUS_FAILED, "cannot map %s", file->path) : STATUS_OK;
    if (!status)
        file->guard = mapping_guard_create(file->path, descriptor, file->data, size);
    close(descriptor);
    return status;
}

static Status load_file(CsvFile *file, const char *encoding) {
    char *data;
    size_t size;
    TRY(file_read(file->path, MAX_LOADED_BYTES, &data, &size));
    Bytes text = {data, size, size};
    Status status = STATUS_OK;
    if (encoding) {
        text = (Bytes){};
        status = text_decode(file->path, encoding, data, size, &text);
        free(data);
    }
    file->size = text.count;
    bytes_append(&text, (char[CSV_PADDING]){}, CSV_PADDING);
    file->data = text.items;
    return status;
}

Status csv_open_file(const char *path, const CsvOptions *options, CsvFile *file) {
    const CsvOptions settings = options ? *options : (CsvOptions){};
    *file = (CsvFile){.path = text_copy(path)};
    bool utf8 = !settings.encoding || csv_match_names((CsvField){"utf8", 4}, settings.encoding);
    struct stat file_status;
    Status status =
        utf8 && stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode) && file_status.st_size
            ? map_file(file, (size_t)file_status.st_size)
            : load_file(file, utf8 ? nullptr : settings.encoding);
    if (!status)
        status = csv_detect_dialect(file, &settings);
    if (status)
        csv_close_file(file);
    return status;
}

void csv_close_file(CsvFile *file) {
    mapping_guard_destroy(file->guard);
    if (file->mapped)
        munmap((void *)file->data, file->mapped);
    else
        free((void *)file->data);
    free(file->path);
    free(file->excluded_rows.items);
    strings_free(&file->names);
    *file = (CsvFile){};
}

void csv_release_pages(const CsvFile *file, size_t *released, size_t position) {
    const size_t step = 4 << 20, start = *released / step * step, end = position / step * step;
    if (file->mapped && end > start) {
        madvise((char *)file->data + start, end - start, MADV_DONTNEED);
        *released = end;
    }
}

int csv_find_column(const CsvFile *file, const char *name) {
    int similar_index = -1;
    for (int i = 0; i < (int)file->names.count; i++) {
        if (text_equals(file->names.items[i], name))
            return i;
        if (similar_index < 0 && csv_match_names((CsvField){name, strlen(name)}, file->names.items[i]))
            similar_index = i;
    }
    return similar_index;
}

Status csv_require_column(const CsvFile *file, const char *name, int *column) {
    *column = csv_find_column(file, name);
    if (*column >= 0)
        return STATUS_OK;
    Strings shown = file->names;
    shown.count = shown.count < 30 ? shown.count : 30;
    AUTO_FREE char *names = strings_join(&shown, ", ");
    error_set("%s has no column \"%s\"; its header names %s%s", file->path, name, names,
              shown.count < file->names.count ? " and more" : "");
    return STATUS_BAD_INPUT;
}

CsvReader csv_reader_create(const CsvFile *file) {
    return (CsvReader){.line = 1, .scanner = csv_scanner_create(file, file->body, file->size)};
}

/* Copies a row's fields, and returns whether any is non-empty. */
static bool copy_fields(CsvReader *reader, size_t row) {
    size_t total = 0, columns = reader->scanner.file->names.count;
    strings_free(&reader->fields);
    for (size_t column = 0; column < columns; column++) {
        CsvField field = csv_get_field(&reader->scanner, row, column);
        PUSH(&reader->fields, memcpy(memory_allocate(field.size + CSV_PADDING, 1), field.text, field.size));
        total += field.size;
    }
    PUSH(&reader->fields, nullptr);
    reader->fields.count = columns;
    return total;
}

bool csv_read_row(CsvReader *reader) {
    CsvScanner *scanner = &reader->scanner;
    do {
        while (reader->next_row >= scanner->rows.count) {
            reader->next_row = 0;
            if (!csv_scan_batch(scanner))
                return false;
        }
    } while (!copy_fields(reader, reader->next_row++));
    size_t offset = csv_get_row_offset(scanner, reader->next_row - 1);
    reader->line += csv_count_line_ends(scanner->file, reader->counted_to, offset);
    reader->counted_to = offset;
    return true;
}

Status csv_read_number(const CsvReader *reader, int column, double *value) {
    const CsvFile *file = reader->scanner.file;
    CsvField field = {reader->fields.items[column], strlen(reader->fields.items[column])};
    CsvNumber number;
    CsvKind kind = csv_parse_number(field, file->decimal, &number);
    *value = number.float64;
    return kind <= CSV_MISSING ? STATUS_OK
                               : csv_report_non_number(file, reader->line, (size_t)column, field, kind);
}

Status csv_reader_finish(CsvReader *reader) {
    Status status = csv_scanner_get_status(&reader->scanner);
    csv_scanner_free(&reader->scanner);
    strings_free(&reader->fields);
    return status;
}

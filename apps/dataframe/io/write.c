#include "apps/dataframe/core/redistribute.h"
#include "apps/dataframe/io/float64_format.h"
#include "apps/lib/io/fields.h"
#include "apps/lib/io/output.h"
#include "apps/lib/sort/key_count.h"

#include <locale.h>

enum { MAX_DECIMALS = 17, TYPICAL_FIELD_BYTES = 22, FIELDS_PER_BATCH = 256 };

static bool needs_quotes(const char *text, size_t size, char separator) {
    uint8_t found = 0;
#pragma omp simd reduction(| : found)
    for (size_t i = 0; i < size; i++)
        found |= (text[i] == separator) | (text[i] == '"') | (text[i] == '\n') | (text[i] == '\r');
    return found;
}

static bool needs_apostrophe(mmf_value value, const mmf_write_options *options) {
    static const bool starts_formula[256] = {['='] = 1, ['+'] = 1,  ['-'] = 1,
                                             ['@'] = 1, ['\t'] = 1, ['\r'] = 1};
    return options->quoting == MMF_QUOTE_SAFE && value.size && starts_formula[(uint8_t)*value.text];
}

static char *write_text(char *out, mmf_value value, const mmf_write_options *options) {
    if (options->quoting == MMF_QUOTE_NONE)
        return field_write_text(out, value.text, value.size);
    bool quoted = needs_quotes(value.text, value.size, options->separator);
    out = mempcpy(mempcpy(out, "\"", quoted), "'", needs_apostrophe(value, options));
    if (!quoted)
        return mempcpy(out, value.text, value.size);
    for (size_t i = 0; i < value.size; i++) {
        out[0] = value.text[i];
        out[1] = '"';
        out += 1 + (value.text[i] == '"');
    }
    return mempcpy(out, "\"", 1);
}

/* A column to write. Plain text needs neither quotes nor escapes. */
typedef struct {
    const Column *column;
    bool plain;
} Source;

static Source create_source(const Column *column, const mmf_write_options *options) {
    return (Source){column, options->quoting != MMF_QUOTE_NONE &&
                                !needs_quotes(column->bytes.items, column->bytes.count, options->separator)};
}

/* Writes a field and a separator. */
static inline char *write_field(char *out, Source source, size_t row, const mmf_write_options *options) {
    mmf_value value = column_get_value(source.column, row);
    if (value.type == MMF_FLOAT64) {
        out = float64_format(out, value.real, options->decimals);
    } else if (value.type == MMF_INT64) {
        *out = '-';
        uint64_t magnitude = value.integer < 0 ? -(uint64_t)value.integer : (uint64_t)value.integer;
        out = field_write_integer(out + (value.integer < 0), magnitude);
    } else if (value.type == MMF_MISSING) {
        out = *options->missing ? write_text(out, mmf_string(options->missing), options) : out;
    } else if (source.plain && !needs_apostrophe(value, options)) {
        out = bytes_copy_padded(out, value.text, value.size, 32);
    } else {
        out = write_text(out, value, options);
    }
    *out++ = options->separator;
    return out;
}

/* Readers skip a row of bare separators, so that gets a pair of quotes. */
static char *end_row(char *start, char *out, size_t fields, const mmf_write_options *options) {
    bool blank = (size_t)(out - start) == fields && options->quoting != MMF_QUOTE_NONE;
    out -= out > start;
    return mempcpy(blank ? mempcpy(out, "\"\"", 2) : out, "\n", 1);
}

/* An upper bound on the formatted size of `rows`. */
static size_t get_max_bytes(const Column *column, IndexRange rows, const mmf_write_options *options) {
    size_t text = type_is_numeric(column->type) ? 0 : column->offsets[rows.end] - column->offsets[rows.start];
    return FIELD_MAX_EXPANSION * text +
           (rows.end - rows.start) * (FLOAT64_TEXT_BYTES + FIELD_MAX_EXPANSION * strlen(options->missing));
}

static void write_header(Bytes *text, const mmf_frame *frame, const mmf_write_options *options) {
    RESERVE_PAGES(text, FLOAT64_TEXT_BYTES +
                            get_max_bytes(frame->labels, (IndexRange){0, frame->column_count}, options));
    char *out = mempcpy(text->items, &options->separator, !options->no_index);
    for (size_t c = 0; c < frame->column_count; c++)
        out = write_field(out, (Source){frame->labels, false}, c, options);
    text->count =
        (size_t)(end_row(text->items, out, frame->column_count + !options->no_index, options) - text->items);
}

static void write_rows(Bytes *text, const Source *sources, size_t count, IndexRange rows,
                       mmf_write_options options) {
    size_t capacity = (rows.end - rows.start) * sizeof "\"\"\n";
    for (size_t c = 0; c < count; c++)
        capacity += get_max_bytes(sources[c].column, rows, &options);
    RESERVE_PAGES(text, capacity);
    char *out = text->items + text->count;
    for (size_t row = rows.start; row < rows.end; row++) {
        char *start = out;
        for (size_t c = 0; c < count; c++)
            out = write_field(out, sources[c], row, &options);
        out = end_row(start, out, count, &options);
    }
    text->count = (size_t)(out - text->items);
}

static Bytes format_rows(const mmf_frame *frame, const mmf_write_options *options) {
    size_t rows = frame_count_local_rows(frame), count = frame->column_count + !options->no_index,
           estimate = 0;
    Source *sources = memory_allocate(count, sizeof *sources);
    for (size_t c = 0; c < count; c++) {
        sources[c] = create_source(options->no_index ? frame->columns[c]
                                   : c               ? frame->columns[c - 1]
                                                     : frame->index,
                                   options);
        estimate += sources[c].column->bytes.count + TYPICAL_FIELD_BYTES * rows;
    }
    Bytes text = {};
    RESERVE_PAGES(&text, estimate);
    if (!options->no_header && frame->rank == 0)
        write_header(&text, frame, options);
    for (size_t start = 0, step = FIELDS_PER_BATCH / (count + 1) + 1; start < rows; start += step)
        write_rows(&text, sources, count, (IndexRange){start, rows - start < step ? rows : start + step},
                   *options);
    free(sources);
    return text;
}

mmf_status mmf_write_csv(const mmf_frame *frame, const char *path, const mmf_write_options *options) {
    mmf_write_options settings = options ? *options : (mmf_write_options){};
    if (!settings.separator)
        settings.separator = ',';
    if (!settings.missing)
        settings.missing = "";
    if (settings.decimals < 0 || settings.decimals > MAX_DECIMALS)
        return FAILURE(STATUS_BAD_INPUT, "cannot write %d decimals; ask for 0 to %d", settings.decimals,
                       MAX_DECIMALS);
    mmf_frame *rows = frame_share_or_distribute(frame, MMF_BY_ROWS);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous_locale = uselocale(plain);
    Bytes text = format_rows(rows, &settings);
    uselocale(previous_locale);
    freelocale(plain);
    mmf_free(rows);
    Status status = output_write(frame->comm, path, (ByteView){text.items, text.count});
    free(text.items);
    return status;
}

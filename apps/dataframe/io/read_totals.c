/* Finds the rows of a CSV file that may be totals, and excludes those that totals.c confirms. Only a file
 * with a label of a total near its start or its end takes the extra pass that sums its columns. */
#include "apps/dataframe/io/read.h"
#include "apps/dataframe/io/totals.h"
#include "harness/csv/blocks.h"
#include "harness/csv/totals.h"
#include "harness/util/scope.h"

/* The head of a table is its first HEAD_CELLS cells, and at least EDGE_ROWS rows. */
constexpr size_t HEAD_CELLS = 4096;
constexpr size_t EDGE_ROWS = 16;
constexpr size_t MAX_LABEL_FIELDS = 4;
constexpr size_t MAX_RECORD_BYTES = 64 << 20;
constexpr size_t MAX_WARNINGS = 5;

typedef struct {
    const CsvFile *file;
    VECTOR(LabelledRow) edge_rows; /* the candidates that are ROW_FIRST or ROW_TRAILING */
    size_t head_end;               /* the offset of the first row after the head, or SIZE_MAX */

    /* For each candidate on this rank: its LabelledRow, the summaries above it, and its values. */
    Bytes records;
    size_t candidate_count;
    ColumnSummary *summaries; /* of the rows since the last candidate */
} TotalsSearch;

static double parse_cell(CsvField field, char decimal) {
    CsvNumber number = {.float64 = NAN};
    CsvKind kind = csv_parse_number(field, decimal, &number);
    Unit unit = kind == CSV_TEXT ? quantity_parse_unit(field) : (Unit){};
    if (unit_is_set(&unit))
        kind = quantity_parse_number(field, &unit, decimal, &number, &(CsvField){});
    /* Taken as thousands here. The read that follows resolves or refuses it. */
    if (kind == CSV_AMBIGUOUS)
        kind = quantity_parse_number(field, &unit, memchr(field.text, ',', field.size) ? '.' : ',', &number,
                                     &(CsvField){});
    return kind <= CSV_FLOAT64 ? number.float64 : NAN;
}

static LabelKind classify_label(CsvField field, const char *lowercase) {
    static const LabelKind kinds[] = {[CSV_NO_SUMMARY] = LABEL_TEXT,
                                      [CSV_SUMMARY_SUM] = LABEL_SUM,
                                      [CSV_SUMMARY_MEAN] = LABEL_MEAN,
                                      [CSV_SUMMARY_OTHER] = LABEL_STATISTIC};
    if (field.size > MAX_LABEL_BYTES)
        return LABEL_TEXT;
    if (text_equals(lowercase, "all"))
        return LABEL_BLANK;
    return csv_has_sum_word(field) ? LABEL_SUM : kinds[csv_classify_label(field)];
}

/* The label is the first text before the row's first number, or a later one that names a sum. */
static LabelledRow read_label(CsvScanner *scanner, size_t row) {
    LabelledRow result = {.offset = csv_get_row_offset(scanner, row)};
    for (size_t column = 0, text_count = 0; column < scanner->file->names.count; column++) {
        CsvField field = csv_get_field(scanner, row, column);
        if (csv_is_missing(field))
            continue;
        if (!isnan(parse_cell(field, scanner->file->decimal))) {
            result.kind = column && !text_count ? LABEL_BLANK : result.kind;
            return result;
        }
        if (result.kind == LABEL_SUM || ++text_count > MAX_LABEL_FIELDS)
            continue;
        char label[sizeof result.label] = {};
        for (size_t i = 0; i < field.size && i < MAX_LABEL_BYTES; i++)
            label[i] = (char)(field.text[i] + (field.text[i] >= 'A' && field.text[i] <= 'Z') * ('a' - 'A'));
        LabelKind kind = classify_label(field, label);
        if (text_count == 1 || kind == LABEL_SUM) {
            result.kind = kind;
            memcpy(result.label, label, sizeof label);
        }
    }
    return (LabelledRow){.offset = result.offset};
}

static LabelledRow *find_edge_row(const TotalsSearch *search, size_t offset) {
    EACH (row, &search->edge_rows)
        if (row->offset == offset)
            return row;
    return nullptr;
}

static void record_data_label(TotalsSearch *search, const LabelledRow *data_row) {
    EACH (row, &search->edge_rows)
        row->is_label_in_data |= row->kind == data_row->kind && text_equals(row->label, data_row->label);
}

static bool has_number(CsvScanner *scanner, size_t row) {
    for (size_t column = 0; column < scanner->file->names.count; column++)
        if (!isnan(parse_cell(csv_get_field(scanner, row, column), scanner->file->decimal)))
            return true;
    return false;
}

/* The start of the last line before `end` that is not blank. */
static size_t find_last_line(const CsvFile *file, size_t begin, size_t end) {
    while (end > begin && (file->data[end - 1] == file->separator || strchr("\r\n \"", file->data[end - 1])))
        end--;
    while (end > begin && !csv_is_line_end(file->data[end - 1]))
        end--;
    return end;
}

/* Adds the labelled rows after the last data row, and that row if it is the last and has any text as its
 * label. Footnotes are skipped. Returns whether any of the last EDGE_ROWS rows is labelled as a sum. */
static bool scan_tail(TotalsSearch *search) {
    const CsvFile *file = search->file;
    bool has_sum_label = false, is_trailing = true;
    for (size_t i = 0, offset = file->size; i < EDGE_ROWS; i++) {
        offset = find_last_line(file, file->body, offset);
        if (offset == file->body)
            break;
        AUTO(csv_scanner_free) CsvScanner scanner = csv_scanner_create(file, offset, offset + 1);
        if (!csv_scan_batch(&scanner) || !scanner.rows.count)
            break;
        if (!has_number(&scanner, 0))
            continue;
        LabelledRow row = read_label(&scanner, 0);
        row.position = ROW_TRAILING;
        has_sum_label |= row.kind == LABEL_SUM;
        /* Only the last row may have a label that names no summary. */
        if (is_trailing && (row.kind >= LABEL_SUM || (row.kind && !search->edge_rows.count)))
            PUSH(&search->edge_rows, row);
        is_trailing &= row.kind >= LABEL_SUM;
    }
    return has_sum_label;
}

/* Adds the first row if it is labelled, and sets head_end. Returns the set of LabelKind bits in the head. */
static unsigned scan_head(TotalsSearch *search) {
    const CsvFile *file = search->file;
    size_t head_rows = HEAD_CELLS / file->names.count, row_count = 0;
    head_rows = head_rows > EDGE_ROWS ? head_rows : EDGE_ROWS;
    unsigned kinds = 0;
    AUTO(csv_scanner_free) CsvScanner scanner = csv_scanner_create(file, file->body, file->size);
    search->head_end = SIZE_MAX;
    while (csv_scan_batch(&scanner))
        for (size_t i = 0; i < scanner.rows.count; i++) {
            if (row_count++ == head_rows) {
                search->head_end = csv_get_row_offset(&scanner, i);
                return kinds;
            }
            LabelledRow row = read_label(&scanner, i);
            kinds |= 1u << row.kind;
            row.position = ROW_FIRST;
            if (find_edge_row(search, row.offset))
                continue;
            if (row_count == 1 && row.kind >= LABEL_BLANK)
                PUSH(&search->edge_rows, row);
            else if (row.kind != LABEL_SUM && row.kind != LABEL_BLANK)
                record_data_label(search, &row);
        }
    return kinds;
}

/* In a table that is longer than its head, a missing first value or any last label is no reason to sum. */
static bool has_candidates(TotalsSearch *search) {
    bool has_sum_label = scan_tail(search), is_candidate_found = false;
    unsigned head_kinds = scan_head(search);
    bool is_short = search->head_end == SIZE_MAX, has_text_labels = head_kinds & 1u << LABEL_TEXT;
    EACH (row, &search->edge_rows) {
        bool is_named = row->kind >= LABEL_SUM || (row->kind == LABEL_BLANK && *row->label);
        bool is_only_blank = row->kind == LABEL_BLANK && has_text_labels &&
                             (row->position == ROW_TRAILING && !(head_kinds & 1u << LABEL_BLANK));
        is_candidate_found |= !row->is_label_in_data && (is_short || is_named || is_only_blank);
    }
    return is_candidate_found || has_sum_label || head_kinds & 1u << LABEL_SUM ||
           (is_short && head_kinds & 1u << LABEL_BLANK);
}

static size_t get_record_size(const CsvFile *file) {
    return sizeof(LabelledRow) + file->names.count * (sizeof(ColumnSummary) + sizeof(double));
}

/* Appends a record with the pending summaries, which it resets. Returns the record's values. */
static double *append_record(TotalsSearch *search, const LabelledRow *row) {
    size_t column_count = search->file->names.count, size = column_count * sizeof(ColumnSummary);
    RESERVE(&search->records, get_record_size(search->file));
    char *record = search->records.items + search->records.count;
    search->records.count += get_record_size(search->file);
    double *values = mempcpy(mempcpy(record, row, sizeof *row), search->summaries, size);
    memset(search->summaries, 0, size);
    return memset(values, 0, column_count * sizeof *values);
}

static void collect_batch(void *context, CsvScanner *scanner) {
    TotalsSearch *search = context;
    const CsvFile *file = search->file;
    for (size_t i = 0; i < scanner->rows.count; i++) {
        LabelledRow row = read_label(scanner, i);
        const LabelledRow *edge_row = find_edge_row(search, row.offset);
        row.position = edge_row ? edge_row->position : ROW_INTERIOR;
        double *values = nullptr;
        if (!edge_row && row.kind != LABEL_SUM && (row.kind != LABEL_BLANK || row.offset >= search->head_end))
            record_data_label(search, &row);
        else if (++search->candidate_count <= MAX_RECORD_BYTES / get_record_size(file))
            values = append_record(search, &row);
        for (size_t column = 0; column < file->names.count; column++) {
            double value = parse_cell(csv_get_field(scanner, i, column), file->decimal);
            if (values)
                values[column] = value;
            else
                summary_add_value(&search->summaries[column], value);
        }
    }
}

static void reset_search(void *context) {
    TotalsSearch *search = context;
    search->records.count = search->candidate_count = 0;
    memset(search->summaries, 0, search->file->names.count * sizeof *search->summaries);
    EACH (row, &search->edge_rows)
        row->is_label_in_data = false;
}

static void free_search(TotalsSearch *search) {
    free(search->edge_rows.items);
    free(search->records.items);
    free(search->summaries);
}

/* Collective. Fills `records` with this rank's candidates, and `candidate_count` with the global count. */
static Status collect_candidates(const Reader *reader, TotalsSearch *search) {
    search->summaries = memory_allocate(reader->file.names.count, sizeof *search->summaries);
    Reader pass = {.comm = reader->comm, .options = reader->options, .file = reader->file};
    TRY(reader_read_rows(&pass, &(BatchConsumer){collect_batch, reset_search, search}));
    append_record(search, &(LabelledRow){.offset = SIZE_MAX}); /* for the rows after the last candidate */
    uint64_t counts[EDGE_ROWS + 2] = {search->candidate_count};
    for (size_t i = 0; i < search->edge_rows.count; i++)
        counts[i + 1] = search->edge_rows.items[i].is_label_in_data;
    exchange_reduce(reader->comm, counts, COUNT_OF(counts), MPI_UINT64_T, MPI_SUM);
    search->candidate_count = counts[0];
    for (size_t i = 0; i < search->edge_rows.count; i++)
        search->edge_rows.items[i].is_label_in_data = counts[i + 1];
    return STATUS_OK;
}

/* The candidates point into `records`, in which the summaries of a group that spans ranks are merged. */
static TotalCandidates unpack_candidates(const TotalsSearch *search, char *records, size_t size) {
    size_t column_count = search->file->names.count;
    TotalCandidates candidates = {};
    const ColumnSummary *pending = nullptr;
    for (char *record = records; record < records + size; record += get_record_size(search->file)) {
        LabelledRow *row = (LabelledRow *)record;
        ColumnSummary *summaries = (ColumnSummary *)(row + 1);
        for (size_t column = 0; pending && column < column_count; column++)
            summary_merge(&summaries[column], pending[column]);
        if (candidates.count)
            candidates.items[candidates.count - 1].below = summaries;
        pending = row->offset == SIZE_MAX ? summaries : nullptr;
        const LabelledRow *edge_row = find_edge_row(search, row->offset);
        if (!pending)
            PUSH(&candidates, {.row = edge_row ? *edge_row : *row,
                               .values = (const double *)(summaries + column_count),
                               .above = summaries});
    }
    return candidates;
}

static size_t get_line_number(const Reader *reader, size_t offset) {
    return 1 + csv_count_line_ends(&reader->file, 0, offset);
}

static Status exclude_confirmed_rows(Reader *reader, const TotalCandidates *candidates) {
    CsvFile *file = &reader->file;
    EACH (candidate, candidates) {
        if (candidate->is_ambiguous && reader->options->numeric_only)
            return FAILURE(STATUS_BAD_INPUT,
                           "%s line %zu is labelled as a total, but is not the sum of the other rows; remove "
                           "it, or change its label if it is data",
                           file->path, get_line_number(reader, candidate->row.offset));
        if (candidate->is_total)
            PUSH(&file->excluded_rows, candidate->row.offset);
    }
    size_t count = file->excluded_rows.count;
    for (size_t i = 0; i < count && i < MAX_WARNINGS && !exchange_get_rank(reader->comm); i++)
        reader_warn(reader, "%s line %zu is a row of totals, and is left out", file->path,
                    get_line_number(reader, file->excluded_rows.items[i]));
    if (count > MAX_WARNINGS)
        reader_warn(reader, "%s has %zu rows of totals in all, which are left out", file->path, count);
    return STATUS_OK;
}

Status reader_exclude_totals(Reader *reader) {
    if (!reader->skip_totals && !reader->options->numeric_only)
        return STATUS_OK;
    AUTO(free_search) TotalsSearch search = {.file = &reader->file};
    /* Hosts' copies of the file may differ, and all ranks must take the same branch. */
    int needs_pass = has_candidates(&search);
    exchange_reduce(reader->comm, &needs_pass, 1, MPI_INT, MPI_MIN);
    if (!needs_pass)
        return STATUS_OK;
    TRY(collect_candidates(reader, &search));
    bool has_too_many = search.candidate_count > MAX_RECORD_BYTES / get_record_size(search.file);
    if (has_too_many && !reader->options->numeric_only) {
        reader_warn(reader, "%s has %zu rows labelled as totals, too many to check; they are read as data",
                    reader->file.path, search.candidate_count);
        return STATUS_OK;
    }
    if (has_too_many)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s has %zu rows labelled as totals, too many to check; remove them, or change their "
                       "labels if they are data",
                       reader->file.path, search.candidate_count);
    AUTO(receive_buffer_free)
    ReceiveBuffer records =
        exchange_gather_all(reader->comm, (ByteView){search.records.items, search.records.count});
    AUTO_FREE TotalCandidates candidates =
        unpack_candidates(&search, records.data, records.starts[exchange_get_size(reader->comm)]);
    if (candidates.count)
        totals_classify_candidates(&candidates, reader->file.names.count);
    return exchange_agree_on_status(reader->comm, exclude_confirmed_rows(reader, &candidates));
}

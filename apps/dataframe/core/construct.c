/* Frames from the user's arrays. */
#include "apps/dataframe/core/labels.h"
#include "apps/dataframe/core/redistribute.h"
#include "harness/util/error.h"

static Status report_length_mismatch(const char *subject, size_t length, size_t expected) {
    return FAILURE(STATUS_BAD_INPUT, "%s has %zu values where %zu are needed; make the lengths equal",
                   subject, length, expected);
}

/* Collective. Ranks without data pass SIZE_MAX in *size; the result is 0 if all do. */
static Status agree_on_size(MPI_Comm comm, const char *subject, size_t *size) {
    uint64_t agreed = *size + 1;
    exchange_reduce(comm, &agreed, 1, MPI_UINT64_T, MPI_MAX);
    size_t local = *size;
    *size = agreed ? agreed - 1 : 0;
    return local == SIZE_MAX || local == *size ? STATUS_OK : report_length_mismatch(subject, local, *size);
}

/* Every rank's labels in rank order, of one type. */
static Column *gather_labels(MPI_Comm comm, const mmf_array *labels) {
    Column *local = column_create(MMF_INT64, 0);
    column_add_all(local, labels);
    columns_finalize_types(comm, &local, 1);
    column_replace(&local, column_gather(comm, local));
    return local;
}

/* Assigns columns to ranks in rank order, `count` of them to this rank. Returns the index of its first. */
static size_t assign_owners_in_rank_order(mmf_frame *frame, size_t count) {
    size_t first = exchange_compute_offset(frame->comm, count, nullptr);
    for (size_t c = 0; c < frame->column_count; c++)
        frame->layout.owners[c] = c >= first && c < first + count ? frame->rank : 0;
    exchange_reduce(frame->comm, frame->layout.owners, frame->column_count, MPI_INT, MPI_MAX);
    return first;
}

static void create_columns(mmf_frame *frame) {
    for (size_t c = 0; c < frame->column_count; c++)
        frame->columns[c] = column_create(MMF_INT64, 0);
}

/* Copies a labelled entry into a column, in the order of the frame's index. */
static void add_aligned_entry(Column *column, const mmf_entry *entry, Column *index, Positions *positions) {
    positions->count = 0;
    RESERVE(positions, index->length);
    memset(positions->items, ABSENT, index->length * sizeof(int64_t));
    for (size_t i = 0; i < entry->values.length; i++)
        positions->items[labels_find(index, array_get_value(entry->labels, i))] = (int64_t)i;
    Column *given = column_create_from_labels(&entry->values, 0);
    column_replace(&given, column_gather_positions(given, positions->items, index->length));
    mmf_array aligned = column_get_view(given);
    column_add_all(column, &aligned);
    column_release(given);
}

static bool is_local_source(mmf_source source) {
    return source == MMF_OWN_SHARE || source == MMF_OWN_SHARE_BORROWED;
}

static bool is_borrowed(mmf_source source) {
    return source == MMF_WHOLE_BORROWED || source == MMF_OWN_SHARE_BORROWED;
}

static void fill_column(Column *column, const mmf_array *values, mmf_source source) {
    (is_borrowed(source) ? column_borrow : column_add_all)(column, values);
}

typedef struct {
    MPI_Comm comm;
    const mmf_entry *entries;
    size_t count;
    mmf_source source;
    mmf_distribution distribution;
} Dict;

static MPI_Comm get_dict_communicator(const Dict *dict) {
    return !is_local_source(dict->source) && dict->distribution == MMF_REPLICATED ? MPI_COMM_SELF
                                                                                  : dict->comm;
}

/* This rank's range of the entries. The ranges cover each entry once, in rank order. */
static IndexRange get_entry_partition(const Dict *dict) {
    uint64_t rank = (uint64_t)exchange_get_rank(get_dict_communicator(dict)),
             ranks = (uint64_t)exchange_get_size(get_dict_communicator(dict));
    if (is_local_source(dict->source))
        return (IndexRange){0, dict->count};
    return (IndexRange){partition_get_start(dict->count, rank, ranks),
                        partition_get_start(dict->count, rank + 1, ranks)};
}

static Column *collect_keys(const Dict *dict, IndexRange span) {
    Column *keys = column_create(MMF_INT64, 0);
    for (size_t i = span.start; i < span.end; i++)
        column_add(keys, value_normalize(dict->entries[i].key));
    return keys;
}

static Column *build_label_union(const Dict *dict) {
    IndexRange partition = get_entry_partition(dict);
    Column *local = column_create(MMF_INT64, 0);
    for (size_t i = partition.start; i < partition.end; i++)
        if (i == partition.start || dict->entries[i].labels != dict->entries[i - 1].labels)
            labels_intern_all(local, dict->entries[i].labels);
    mmf_array view = column_get_view(local);
    Column *gathered = gather_labels(get_dict_communicator(dict), &view), *all = column_create(MMF_INT64, 0);
    view = column_get_view(gathered);
    labels_intern_all(all, &view);
    labels_finalize_type(all);
    column_release(gathered);
    column_release(local);
    return all;
}

/* Allocates this rank's numeric columns in one slab. */
static void reserve_numeric_columns(mmf_frame *frame, const Dict *dict, size_t first) {
    Column **numeric = memory_allocate(dict->count, sizeof(Column *));
    for (size_t i = 0; i < dict->count; i++)
        if (frame_has_column(frame, first + i, frame->rank) &&
            type_is_numeric(dict->entries[i].values.type)) {
            numeric[i] = frame->columns[first + i];
            numeric[i]->type = dict->entries[i].values.type;
        }
    columns_reserve(numeric, dict->count, frame_count_local_rows(frame));
    free(numeric);
}

/* Takes ownership of `keys` and `index`. */
static mmf_frame *build_frame_from_columns(const Dict *dict, Column *keys, Column *index, bool labelled) {
    bool is_local = is_local_source(dict->source);
    mmf_distribution initial_distribution =
        is_local || (labelled && dict->distribution == MMF_BY_ROWS) ? MMF_BY_COLUMNS : dict->distribution;
    mmf_frame *frame = frame_create(dict->comm, initial_distribution, index->length, keys);
    frame_set_index(frame, index);
    size_t first = is_local ? assign_owners_in_rank_order(frame, dict->count) : 0;
    if (!is_local && initial_distribution == MMF_BY_COLUMNS) {
        uint64_t *sizes = memory_allocate(dict->count, sizeof *sizes);
        IndexRange partition = get_entry_partition(dict);
        for (size_t c = partition.start; c < partition.end; c++)
            sizes[c] = array_estimate_size(&dict->entries[c].values);
        exchange_reduce(dict->comm, sizes, dict->count, MPI_UINT64_T, MPI_SUM);
        frame_assign_owners(frame, sizes);
        free(sizes);
    }
    create_columns(frame);
    if (labelled || !is_borrowed(dict->source))
        reserve_numeric_columns(frame, dict, first);
    Positions positions = {};
    for (size_t i = 0; i < dict->count; i++) {
        if (!frame_has_column(frame, first + i, frame->rank))
            continue;
        if (labelled) {
            add_aligned_entry(frame->columns[first + i], &dict->entries[i], index, &positions);
        } else {
            mmf_array part = array_slice(dict->entries[i].values, frame_get_row_range(frame, frame->rank));
            fill_column(frame->columns[first + i], &part, dict->source);
        }
    }
    free(positions.items);
    column_release(index);
    columns_finalize_types(frame_get_data_comm(frame), frame->columns, frame->column_count);
    return frame_convert_distribution(frame, dict->distribution);
}

/* Takes ownership of `labels`. */
static mmf_frame *build_frame_from_rows(const Dict *dict, Column *labels, bool labelled) {
    IndexRange partition = get_entry_partition(dict);
    bool is_replicated = !is_local_source(dict->source) && dict->distribution == MMF_REPLICATED;
    mmf_frame *frame = frame_create(dict->comm, is_replicated ? MMF_REPLICATED : MMF_BY_ROWS, 0, labels);
    frame_set_row_count(frame, partition.end - partition.start);
    frame->index = collect_keys(dict, partition);
    create_columns(frame);
    int64_t *positions = memory_allocate(frame->column_count, sizeof *positions);
    for (size_t c = 0; c < frame->column_count; c++)
        positions[c] = (int64_t)c;
    for (size_t i = partition.start; i < partition.end; i++) {
        const mmf_entry *entry = &dict->entries[i];
        if (labelled && (i == partition.start || entry->labels != entry[-1].labels)) {
            memset(positions, ABSENT, frame->column_count * sizeof *positions);
            for (size_t k = 0; k < entry->labels->length; k++)
                positions[labels_find(labels, array_get_value(entry->labels, k))] = (int64_t)k;
        }
        for (size_t c = 0; c < frame->column_count; c++)
            column_add(frame->columns[c], array_get_value(&entry->values, (size_t)positions[c]));
        if (i == partition.start)
            columns_reserve(frame->columns, frame->column_count, partition.end - partition.start);
    }
    free(positions);
    columns_finalize_types(frame_get_data_comm(frame), &frame->index, 1);
    columns_finalize_types(frame_get_data_comm(frame), frame->columns, frame->column_count);
    return frame_convert_distribution(frame, dict->distribution);
}

/* Finds whether the entries have labels, and the length of the longest. */
static Status check_entries(const Dict *dict, bool equal_lengths, bool *labelled, size_t *max_length) {
    IndexRange partition = get_entry_partition(dict);
    uint64_t maxima[2] = {};
    for (size_t i = partition.start; i < partition.end; i++) {
        maxima[0] |= dict->entries[i].labels != nullptr;
        maxima[1] = dict->entries[i].values.length > maxima[1] ? dict->entries[i].values.length : maxima[1];
    }
    exchange_reduce(get_dict_communicator(dict), maxima, 2, MPI_UINT64_T, MPI_MAX);
    *labelled = maxima[0];
    *max_length = maxima[1];
    Status status = STATUS_OK;
    for (size_t i = partition.start; i < partition.end && !status; i++) {
        const mmf_entry *entry = &dict->entries[i];
        size_t length = entry->values.length, expected = entry->labels ? entry->labels->length : *max_length;
        if (*labelled && !entry->labels)
            status = FAILURE(STATUS_BAD_INPUT, "%s has no labels; give labels to all entries or to none",
                             value_describe(entry->key).text);
        else if (length != expected && (*labelled || equal_lengths))
            status = report_length_mismatch(value_describe(entry->key).text, length, expected);
    }
    return exchange_agree_on_status(get_dict_communicator(dict), status);
}

static Column *gather_all_keys(const Dict *dict) {
    MPI_Comm comm = is_local_source(dict->source) ? dict->comm : MPI_COMM_SELF;
    Column *keys = collect_keys(dict, (IndexRange){0, dict->count});
    columns_finalize_types(comm, &keys, 1);
    column_replace(&keys, column_gather(comm, keys));
    return keys;
}

mmf_status mmf_from_dict(MPI_Comm comm, const mmf_entry *entries, size_t count, mmf_axis orient,
                         mmf_source source, mmf_distribution distribution, mmf_frame **frame) {
    *frame = nullptr;
    Dict dict = {comm_get_private(comm), entries, count, source, distribution};
    bool labelled;
    size_t max_length;
    TRY(check_entries(&dict, orient == MMF_COLUMNS, &labelled, &max_length));
    Column *labels = labelled ? build_label_union(&dict) : column_create_range(0, max_length);
    *frame = orient == MMF_COLUMNS ? build_frame_from_columns(&dict, gather_all_keys(&dict), labels, labelled)
                                   : build_frame_from_rows(&dict, labels, labelled);
    return MMF_OK;
}

static mmf_frame *build_frame_from_local_rows(MPI_Comm comm, const mmf_table *table, mmf_source source,
                                              size_t rows) {
    mmf_frame *frame =
        frame_create(comm, MMF_BY_ROWS, 0, column_create_from_labels(table->columns, table->count));
    frame_set_row_count(frame, rows);
    create_columns(frame);
    for (size_t c = 0; c < frame->column_count; c++)
        fill_column(frame->columns[c], &table->arrays[c], source);
    columns_finalize_types(comm, frame->columns, frame->column_count);
    if (table->index) {
        frame->index = column_create(MMF_INT64, 0);
        column_add_all(frame->index, table->index);
        columns_finalize_types(comm, &frame->index, 1);
    } else {
        frame->index = column_create_range((int64_t)mmf_first_row(frame), rows);
    }
    return frame;
}

/* Checks the lengths, and finds how many rows this rank passes. */
static Status check_table(MPI_Comm comm, const mmf_table *table, bool has_local_rows, size_t *rows) {
    *rows = table->index ? table->index->length : table->count ? table->arrays[0].length : SIZE_MAX;
    size_t count = table->count, has_labels = (table->index != nullptr) + 2 * (table->columns != nullptr);
    Status status = agree_on_size(has_local_rows ? MPI_COMM_SELF : comm, "a column", rows);
    if (has_local_rows && agree_on_size(comm, "a row", &count))
        status = STATUS_BAD_INPUT;
    if (agree_on_size(comm, "", &has_labels))
        status =
            FAILURE(STATUS_BAD_INPUT, "some ranks pass labels and others NULL; pass them on all or none");
    if (table->columns && table->columns->length != table->count)
        status = report_length_mismatch("the list of column labels", table->columns->length, table->count);
    for (size_t c = 0; c < table->count && !status; c++)
        if (table->arrays[c].length != *rows)
            status = report_length_mismatch("a column", table->arrays[c].length, *rows);
    return exchange_agree_on_status(comm, status);
}

mmf_status mmf_frame_new(MPI_Comm comm, const mmf_table *table, mmf_source source,
                         mmf_distribution distribution, mmf_frame **frame) {
    *frame = nullptr;
    comm = comm_get_private(comm);
    bool is_local = is_local_source(source), has_local_rows = is_local && distribution == MMF_BY_ROWS;
    MPI_Comm source_comm = is_local ? comm : MPI_COMM_SELF;
    size_t rows;
    TRY(check_table(source_comm, table, has_local_rows, &rows));
    if (has_local_rows) {
        *frame = build_frame_from_local_rows(comm, table, source, rows);
        return MMF_OK;
    }
    mmf_entry *entries = memory_allocate(table->count, sizeof *entries);
    for (size_t c = 0; c < table->count; c++)
        entries[c].values = table->arrays[c];
    uint64_t total;
    exchange_compute_offset(source_comm, table->count, &total);
    Column *keys =
        table->columns ? gather_labels(source_comm, table->columns) : column_create_range(0, total);
    *frame = build_frame_from_columns(&(Dict){comm, entries, table->count, source, distribution}, keys,
                                      column_create_from_labels(table->index, rows), false);
    free(entries);
    return MMF_OK;
}

mmf_status mmf_series_new(MPI_Comm comm, mmf_value name, mmf_array values, const mmf_array *index,
                          mmf_source source, mmf_distribution distribution, mmf_series **series) {
    mmf_array names = mmf_values(&name, 1);
    TRY(mmf_frame_new(comm, &(mmf_table){&values, 1, &names, index}, source,
                      is_local_source(source) ? MMF_BY_ROWS : distribution, series));
    *series = frame_convert_distribution(*series, distribution);
    return MMF_OK;
}

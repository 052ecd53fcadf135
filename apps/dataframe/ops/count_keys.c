#include "apps/dataframe/ops/count_keys.h"

#include "apps/dataframe/core/redistribute.h"
#include "apps/dataframe/core/sort_keys.h"
#include "apps/lib/sort/sample_sort.h"

#include <endian.h>

enum { WORD = sizeof(uint64_t) };
enum { TAG_NUMBER = 1, TAG_STRING };
const char MISSING_KEY[COLUMN_PADDING] = "\xff\xff\xff\xff";

static char *put_word(char *out, uint64_t word) {
    return mempcpy(out, &(uint64_t){htobe64(word)}, WORD);
}

/* The key of a number in a mixed column is its float64 key, followed by its int64 key if it is integral. */
static size_t encode_mixed_key(mmf_value value, Bytes *key) {
    RESERVE(key, value.size + COLUMN_PADDING);
    char *out = key->items;
    *out++ = value.type == MMF_STRING ? TAG_STRING : TAG_NUMBER;
    if (value.type == MMF_STRING)
        return (size_t)((char *)mempcpy(out, value.text, value.size) - key->items);
    out = put_word(out, float64_to_key(value_to_float64(value)));
    value = value_canonicalize(value);
    return (size_t)((value.type == MMF_INT64 ? put_word(out, int64_to_key(value.integer)) : out) -
                    key->items);
}

static mmf_value key_to_value(mmf_type type, const char *key, size_t size) {
    if (type == MMF_INT64)
        return mmf_integer(key_to_int64(sort_encode_prefix(key, WORD)));
    if (type == MMF_FLOAT64)
        return value_from_float64(key_to_float64(sort_encode_prefix(key, WORD)));
    if (size == MISSING_KEY_BYTES && memcmp(key, MISSING_KEY, size) == 0)
        return (mmf_value){};
    if (type == MMF_STRING || *key == TAG_STRING)
        return type == MMF_STRING ? mmf_text(key, size) : mmf_text(key + 1, size - 1);
    return key_to_value(size > 1 + WORD ? MMF_INT64 : MMF_FLOAT64, key + size - WORD, WORD);
}

static void count_mixed_values(CountInput input, TermTable *table) {
    const Column *column = input.column;
    Bytes key = {};
    for (size_t i = 0; i < column->length; i++) {
        mmf_value value = column_get_value(column, i);
        size_t size = value.type == MMF_MISSING ? 0 : encode_mixed_key(value, &key);
        if (size || input.keep_missing)
            terms_add(table, size ? key.items : MISSING_KEY, size ? size : MISSING_KEY_BYTES,
                      get_row_weight(input, i));
    }
    free(key.items);
}

/* Returns how many terms the rows gave. */
static size_t rows_to_terms(CountInput input, IndexRange rows, Term *terms) {
    const Column copy = *input.column, *column = &copy; /* a local copy cannot alias the terms */
    size_t count = 0;
    for (size_t i = rows.start; i < rows.end && column->type == MMF_STRING; i++)
        if (column->types[i] != MMF_MISSING)
            term_init_view(&terms[count++], column->bytes.items + column->offsets[i],
                           column->offsets[i + 1] - column->offsets[i], get_row_weight(input, i));
        else if (input.keep_missing)
            term_init_view(&terms[count++], MISSING_KEY, MISSING_KEY_BYTES, get_row_weight(input, i));
    for (size_t i = rows.start; i < rows.end && column->type != MMF_STRING; i++) {
        uint64_t key = column_get_numeric_key(column, i);
        term_init_view(&terms[count], (const char *)(uint64_t[3]){htobe64(key)}, WORD,
                       get_row_weight(input, i));
        count += column->type == MMF_INT64 || input.keep_missing || key != UINT64_MAX;
    }
    return count;
}

void count_keys(CountInput input, TermTable *table) {
    const Column *column = input.column;
    if (column->type == MMF_MIXED) {
        count_mixed_values(input, table);
        return;
    }
    Term terms[TERM_BATCH];
    for (size_t start = 0; start < column->length; start += TERM_BATCH) {
        IndexRange rows = {start, column->length - start < TERM_BATCH ? column->length : start + TERM_BATCH};
        terms_add_batch(table, terms, rows_to_terms(input, rows, terms), nullptr);
    }
}

void gather_keys(MPI_Comm group, TermTable *table) {
    int ranks = exchange_get_size(group);
    if (ranks == 1)
        return;
    Bytes packed = {};
    if (exchange_get_rank(group)) {
        RESERVE(&packed, table->count * (sizeof(Term) + KEY_COUNT_OVERHEAD) + table->long_bytes);
        char *out = packed.items;
        EACH (term, table)
            out = term_copy(key_count_write_header(out, term_get_size(term), term->count), term);
        packed.count = (size_t)(out - packed.items);
        terms_free(table);
    }
    ReceiveBuffer all = exchange_gather(group, 0, (ByteView){packed.items, packed.count});
    terms_add_packed(table, (ByteView){all.data, all.starts[ranks]}, nullptr);
    receive_buffer_free(&all);
    free(packed.items);
}

/* The columns have enough capacity. `key` is followed by padding. */
static inline void add_row(ValueCounts *result_counts, const char *key, size_t size, uint64_t count) {
    Column *values = result_counts->values;
    if (values->type == MMF_STRING && *key != *MISSING_KEY)
        column_push_padded(values, key, size);
    else
        column_push(values, key_to_value(values->type, key, size));
    result_counts->counts->integers[result_counts->counts->length++] = (int64_t)count;
}

static void reserve_rows(ValueCounts *result_counts, size_t rows) {
    column_reserve(result_counts->values, result_counts->values->length + rows);
    column_reserve(result_counts->counts, result_counts->counts->length + rows);
}

static void list_keys_locally(TermTable *table, uint64_t flip, ValueCounts *result_counts) {
    enum { PREFETCH_DISTANCE = 16 };
    terms_seal(table);
    uint32_t *ids = terms_list_sorted_ids(table);
    SortItem *order = huge_pages_allocate(table->count, sizeof *order);
    size_t bytes = 0;
    for (size_t i = 0; i < table->count; i++) {
        order[i] = (SortItem){table->items[ids[i]].count ^ flip, ids[i]};
        bytes += term_get_size(&table->items[ids[i]]);
    }
    free(ids);
    sort_by_key(order, table->count);
    reserve_rows(result_counts, table->count);
    column_reserve_bytes(result_counts->values, bytes);
    for (size_t i = 0; i < table->count; i++) {
        __builtin_prefetch(
            &table->items[order[i + PREFETCH_DISTANCE < table->count ? i + PREFETCH_DISTANCE : i].value]);
        const Term *term = &table->items[order[i].value];
        add_row(result_counts, term_get_bytes(term), term_get_size(term), term->count);
    }
    free(order);
    terms_free(table);
}

/* Gives each rank a range of the values, in their order and with their totals. */
static void list_keys_by_value(MPI_Comm comm, TermTable *table, ValueCounts *result_counts) {
    WorkerGroup group = worker_group_create(comm, 1);
    terms_seal(table);
    KeyCountRun run = terms_pack_run(table);
    size_t expected = table->count + table->count / 8;
    terms_free(table);
    ShuffleResult shuffled = sample_sort_shuffle(&group, &run);
    Merge merge = merge_begin(&shuffled, 0);
    reserve_rows(result_counts, expected);
    column_reserve_bytes(result_counts->values, merge.bytes);
    KeyCount key_counts[TERM_BATCH];
    for (size_t count; (count = merge_read_next(&merge, key_counts, COUNT_OF(key_counts)));) {
        reserve_rows(result_counts, count);
        for (size_t i = 0; i < count; i++)
            add_row(result_counts, key_counts[i].key, key_counts[i].size, key_counts[i].count);
    }
    merge_end(&merge);
    shuffle_result_free(&shuffled);
}

/* Sorts this rank's rows by count, keeping the order of equal ones. */
static void sort_local_rows(ValueCounts *result_counts, uint64_t flip) {
    const int64_t *counts = result_counts->counts->integers;
    size_t rows = result_counts->counts->length, sorted = 1;
    while (sorted < rows && ((uint64_t)counts[sorted - 1] ^ flip) <= ((uint64_t)counts[sorted] ^ flip))
        sorted++;
    if (sorted >= rows)
        return;
    SortItem *items = huge_pages_allocate(rows, sizeof *items);
    for (size_t i = 0; i < rows; i++)
        items[i] = (SortItem){(uint64_t)counts[i] ^ flip, i};
    sort_by_key(items, rows);
    int64_t *order = (int64_t *)items;
    for (size_t i = 0; i < rows; i++)
        order[i] = (int64_t)items[i].value;
    column_replace(&result_counts->values, column_gather_positions(result_counts->values, order, rows));
    column_replace(&result_counts->counts, column_gather_positions(result_counts->counts, order, rows));
    free(items);
}

static bool has_distinct_counts(MPI_Comm comm, const Column *sorted) {
    int64_t upper_bound[] = {-1, INT64_MIN};
    for (size_t end = 0; end < 2 && sorted->length; end++) {
        int64_t count = sorted->integers[end * (sorted->length - 1)];
        upper_bound[0] = count > upper_bound[0] ? count : upper_bound[0];
        upper_bound[1] = ~count > upper_bound[1] ? ~count : upper_bound[1];
    }
    exchange_reduce(comm, upper_bound, 2, MPI_INT64_T, MPI_MAX);
    return upper_bound[0] > ~upper_bound[1];
}

/* Rows arrive in rank order, so the second sort too leaves equal counts in the order of their values. */
static void sort_rows_by_count(MPI_Comm comm, uint64_t flip, ValueCounts *result_counts) {
    sort_local_rows(result_counts, flip);
    if (!has_distinct_counts(comm, result_counts->counts))
        return;
    mmf_series *series =
        series_create(comm, MMF_BY_ROWS, (mmf_value){}, result_counts->values, result_counts->counts);
    size_t *cuts = partition_sorted_keys(comm, (const uint64_t *)result_counts->counts->integers, flip,
                                         frame_get_row_range(series, series->rank), series->row_count);
    frame_replace(&series, frame_send_rows(series, cuts));
    *result_counts = (ValueCounts){column_share(series->index), column_share(series->columns[0])};
    mmf_free(series);
    free(cuts);
    sort_local_rows(result_counts, flip);
}

/* Replies to each key count with the key's total plus one if it is the key's first, and otherwise with 0. */
static ReceiveBuffer reply_with_totals(MPI_Comm comm, const ReceiveBuffer *requests) {
    size_t ranks = (size_t)exchange_get_size(comm), upper_bound = requests->starts[ranks] / 2, count = 0;
    uint32_t *ids = huge_pages_allocate(upper_bound, sizeof *ids);
    uint64_t *replies = huge_pages_allocate(upper_bound, sizeof *replies);
    ByteView *send_buffers = memory_allocate(ranks, sizeof *send_buffers);
    TermTable totals = {};
    for (size_t r = 0; r < ranks; r++) {
        ByteView key_counts = {requests->data + requests->starts[r],
                               requests->starts[r + 1] - requests->starts[r]};
        size_t added = terms_add_packed(&totals, key_counts, ids + count);
        send_buffers[r] = (ByteView){replies + count, added * sizeof *replies};
        count += added;
    }
    for (size_t i = 0, next = 0; i < count; i++)
        replies[i] = ids[i] == next ? totals.items[next++].count + 1 : 0;
    ReceiveBuffer received = exchange_shuffle(comm, send_buffers);
    terms_free(&totals);
    free(send_buffers);
    free(replies);
    free(ids);
    return received;
}

/* Each value is listed by the lowest rank that has it. */
static void list_keys_by_appearance(MPI_Comm comm, TermTable *table, ValueCounts *result_counts) {
    size_t ranks = (size_t)exchange_get_size(comm);
    KeyCountRun *runs = memory_allocate(ranks, sizeof *runs);
    ByteView *send_buffers = memory_allocate(ranks, sizeof *send_buffers);
    EACH (term, table)
        term_copy(
            key_count_run_add(&runs[term_get_owner(term, (int)ranks)], term_get_size(term), term->count),
            term);
    for (size_t r = 0; r < ranks; r++)
        send_buffers[r] = (ByteView){runs[r].packed.items, runs[r].packed.count};
    ReceiveBuffer requests = exchange_shuffle(comm, send_buffers),
                  replies = reply_with_totals(comm, &requests);
    reserve_rows(result_counts, table->count);
    EACH (term, table) {
        size_t *next = &replies.starts[term_get_owner(term, (int)ranks)];
        uint64_t total = *(const uint64_t *)(replies.data + *next);
        *next += sizeof total;
        if (total)
            add_row(result_counts, term_get_bytes(term), term_get_size(term), total - 1);
    }
    for (size_t r = 0; r < ranks; r++)
        key_count_run_free(&runs[r]);
    free(runs);
    free(send_buffers);
    receive_buffer_free(&requests);
    receive_buffer_free(&replies);
    terms_free(table);
}

void list_keys(MPI_Comm group, TermTable *table, const mmf_count_options *options,
               ValueCounts *result_counts) {
    uint64_t flip = options->ascending ? 0 : UINT64_MAX;
    if (options->unsorted) {
        list_keys_by_appearance(group, table, result_counts);
    } else if (exchange_get_size(group) == 1) {
        list_keys_locally(table, flip, result_counts);
    } else {
        list_keys_by_value(group, table, result_counts);
        sort_rows_by_count(group, flip, result_counts);
    }
}

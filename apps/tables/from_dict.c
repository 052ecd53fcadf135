/* Every rank holds the whole table as a dict, and keeps its partition in a frame. */
#include "apps/tables/table_job.h"
#include "harness/util/text.h"

static const BenchParam orient = {.name = "orient",
                                  .help = "whether the dict's keys are rows (index) or columns",
                                  .type = PARAM_CHOICE,
                                  .initial = "index",
                                  .choices = "index,columns",
                                  .same_answer = true};

typedef struct {
    VECTOR(mmf_entry) entries;
    mmf_value *cells;
    mmf_array names;
} Dict;

/* The dict points into `table`. */
static void fill_dict(Dict *dict, const mmf_frame *table, mmf_axis keys) {
    mmf_shape shape = mmf_global_shape(table);
    dict->names = mmf_global_columns(table);
    dict->cells = memory_allocate(keys == MMF_INDEX ? shape.rows * shape.columns : 0, sizeof(mmf_value));
    for (size_t c = 0; c < shape.columns; c++) {
        mmf_array values = mmf_local_column(table, c);
        if (keys == MMF_COLUMNS)
            PUSH(&dict->entries, (mmf_entry){mmf_at(&dict->names, c), values, nullptr});
        for (size_t row = 0; keys == MMF_INDEX && row < shape.rows; row++)
            dict->cells[row * shape.columns + c] = mmf_at(&values, row);
    }
    for (size_t row = 0; keys == MMF_INDEX && row < shape.rows; row++)
        PUSH(&dict->entries,
             (mmf_entry){mmf_integer((int64_t)row),
                         mmf_values(dict->cells + row * shape.columns, shape.columns), &dict->names});
}

static Status run_from_dict(Trial *trial, uint64_t repetitions) {
    (void)repetitions;
    mmf_frame *table, *frame;
    TRY(table_read(trial, (mmf_read_options){}, MMF_REPLICATED, &table));
    bool by_rows = text_equals(bench_text(&orient), "index") && mmf_global_shape(table).rows;
    mmf_axis keys = by_rows ? MMF_INDEX : MMF_COLUMNS;
    mmf_distribution distribution = by_rows ? MMF_BY_ROWS : MMF_BY_COLUMNS;
    Dict dict = {};
    fill_dict(&dict, table, keys);
    table_start_operation(trial);
    Status status =
        mmf_from_dict(trial->comm, dict.entries.items, dict.entries.count, keys, MMF_WHOLE,
                      trial->benchmark->flags & BENCH_SERIAL ? MMF_REPLICATED : distribution, &frame);
    status = table_finish(trial, status, table, frame, (mmf_write_options){.no_index = true});
    free(dict.entries.items);
    free(dict.cells);
    return status;
}

TABLE_KERNEL(from_dict, 0, .name = "from-dict", .version = 2,
             .summary = "builds a distributed frame from a dict that every rank holds",
             .inputs = "table-long", .params = TABLE_PARAMS(&orient), .run = run_from_dict);

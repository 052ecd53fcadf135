#include "apps/tables/table_job.h"
#include "harness/util/text.h"

static const BenchParam column = {
    .name = "column", .help = "the column whose values are counted", .type = PARAM_TEXT, .initial = "key"};
static const BenchParam reading = {.name = "reading",
                                   .help =
                                       "count each batch as it is read, or make a series of the column first",
                                   .type = PARAM_CHOICE,
                                   .initial = "batches",
                                   .choices = "batches,series",
                                   .same_answer = true};

static Status run_value_counts(Trial *trial, uint64_t repetitions) {
    (void)repetitions;
    mmf_series *values = nullptr, *counts;
    mmf_read_options options = table_apply_dialect(
        (mmf_read_options){.columns = (const char *[]){bench_text(&column), nullptr}, .as_text = true});
    Status status;
    meter_phase("read");
    if (text_equals(bench_text(&reading), "series")) {
        TRY(mmf_read_csv_without_totals(trial->comm, trial->input, &options, MMF_BY_ROWS, &values));
        table_start_operation(trial);
        status = mmf_value_counts(values, nullptr, &counts);
    } else {
        status =
            mmf_csv_value_counts(trial->comm, trial->input, options.columns[0], &options, nullptr, &counts);
    }
    return table_finish(trial, status, values, counts, (mmf_write_options){.no_header = true});
}

TABLE_KERNEL(value_counts, 0, .name = "value-counts", .version = 2,
             .summary = "how often each value occurs in a column of a CSV file", .inputs = "table-long",
             .params = TABLE_PARAMS(&column, &reading), .run = run_value_counts);

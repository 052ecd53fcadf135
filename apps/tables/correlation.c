#include "apps/tables/table_job.h"
#include "harness/util/text.h"

static const BenchParam method = {.name = "method",
                                  .help = "the correlation coefficient",
                                  .type = PARAM_CHOICE,
                                  .initial = "pearson",
                                  .choices = "pearson,spearman,kendall"};
static const BenchParam min_periods = {.name = "min-periods",
                                       .help = "the fewest rows that a pair of columns must share",
                                       .type = PARAM_INTEGER,
                                       .initial = "1",
                                       .high = 1e15};
static const BenchParam holding = {
    .name = "holding",
    .help = "add up each batch of rows as it is read, or make a frame of them first",
    .type = PARAM_CHOICE,
    .initial = "batches",
    .choices = "batches,frame",
    .same_answer = true};

static Status run_correlation(Trial *trial, uint64_t repetitions) {
    (void)repetitions;
    mmf_method chosen = text_equals(bench_text(&method), "spearman")  ? MMF_SPEARMAN
                        : text_equals(bench_text(&method), "kendall") ? MMF_KENDALL
                                                                      : MMF_PEARSON;
    mmf_frame *table = nullptr, *matrix;
    mmf_read_options options = {.numeric_only = true, .as_reals = true, .strip_units = true};
    size_t min_row_count = (size_t)bench_number(&min_periods);
    Status status;
    if (text_equals(bench_text(&holding), "frame") || chosen != MMF_PEARSON ||
        table_get_distribution(trial) == MMF_BY_COLUMNS) {
        TRY(table_read(trial, options, table_get_distribution(trial), &table));
        table_start_operation(trial);
        status = mmf_corr(table, chosen, min_row_count, &matrix);
    } else {
        meter_phase("read");
        options = table_apply_dialect(options);
        status = mmf_csv_corr(trial->comm, trial->input, &options, chosen, min_row_count, &matrix);
    }
    return table_finish(trial, status, table, matrix, (mmf_write_options){.missing = "nan"});
}

TABLE_KERNEL(corr, BENCH_DECIMALS, .name = "corr", .version = 2,
             .summary = "the correlation matrix of a CSV file's numeric columns", .inputs = "table-wide",
             .params = TABLE_PARAMS(&method, &min_periods, &holding, &table_distribution),
             .run = run_correlation);

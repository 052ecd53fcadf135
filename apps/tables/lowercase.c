#include "apps/tables/table_job.h"

static Status run_lowercase(Trial *trial, uint64_t repetitions) {
    (void)repetitions;
    mmf_frame *table, *lowered;
    TRY(table_read(trial, (mmf_read_options){.as_text = true}, table_get_distribution(trial), &table));
    table_start_operation(trial);
    Status status = mmf_apply(table, MMF_INDEX, MMF_PIECEWISE, mmf_lowercase, nullptr, &lowered);
    return table_finish(trial, status, table, lowered, (mmf_write_options){.no_index = true});
}

TABLE_KERNEL(apply, 0, .name = "apply", .version = 2, .summary = "lower-cases every field of a CSV file",
             .inputs = "table-text", .params = TABLE_PARAMS(&table_distribution), .run = run_lowercase);

#include "apps/tables/table_job.h"

#include "apps/lib/collectives/exchange.h"
#include "harness/util/text.h"

#include <stdio.h>
#include <string.h>

const BenchParam table_encoding = {.name = "encoding",
                                   .help = "the input's encoding, by its iconv name (default UTF-8)",
                                   .type = PARAM_TEXT};
const BenchParam table_separator = {.name = "separator",
                                    .help = "what separates a table's fields (default: worked out)",
                                    .type = PARAM_CHOICE,
                                    .choices = "comma,semicolon,tab,bar,space"};
const BenchParam table_decimal = {.name = "decimal",
                                  .help = "a table's decimal mark (default: worked out)",
                                  .type = PARAM_CHOICE,
                                  .choices = "point,comma"};
const BenchParam table_distribution = {.name = "distribution",
                                       .help = "how the frame is split over the ranks",
                                       .type = PARAM_CHOICE,
                                       .initial = "rows",
                                       .choices = "rows,columns",
                                       .same_answer = true};

static char get_param_character(const BenchParam *param) {
    static const char *const names[] = {",comma", ";semicolon", "\ttab", "|bar", " space", ".point"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equals(bench_text(param), names[i] + 1))
            return *names[i];
    return 0;
}

mmf_distribution table_get_distribution(const Trial *trial) {
    if (trial->benchmark->flags & BENCH_SERIAL)
        return MMF_REPLICATED;
    return text_equals(bench_text(&table_distribution), "columns") ? MMF_BY_COLUMNS : MMF_BY_ROWS;
}

/* A warning is one line, though a column's name may have several. */
static void print_warning(const char *message) {
    char *line = text_copy(message);
    for (char *at = line; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    fprintf(stderr, "\nmpimeter-warning %s\n", line);
    free(line);
}

mmf_read_options table_apply_dialect(mmf_read_options options) {
    options.warn = print_warning;
    options.encoding = bench_text(&table_encoding);
    options.separator = get_param_character(&table_separator);
    options.decimal = get_param_character(&table_decimal);
    return options;
}

Status table_read(const Trial *trial, mmf_read_options options, mmf_distribution distribution,
                  mmf_frame **table) {
    meter_phase("read");
    options = table_apply_dialect(options);
    return mmf_read_csv(trial->comm, trial->input, &options, distribution, table);
}

static void enter_phase_after_barrier(const Trial *trial, const char *phase) {
    exchange_wait_for_all_ranks(trial->comm);
    meter_phase(phase);
}

void table_start_operation(const Trial *trial) {
    enter_phase_after_barrier(trial, "operation");
}

Status table_finish(const Trial *trial, Status status, mmf_frame *table, mmf_frame *output,
                    mmf_write_options options) {
    enter_phase_after_barrier(trial, "write");
    mmf_free(table);
    options.separator = '\t';
    options.decimals = 6;
    options.quoting = MMF_QUOTE_NONE;
    if (!status)
        status = mmf_write_csv(output, trial->output, &options);
    mmf_free(output);
    return status;
}

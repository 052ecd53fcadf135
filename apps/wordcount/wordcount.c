#include "apps/lib/hashing/global_counts.h"
#include "apps/text/job.h"
#include "harness/util/scope.h"

static Status count_partition(Scanner *scanner, const DocumentRanges *ranges, int thread, void *tables) {
    TermTable table = {};
    Status status = scanner_count_terms(scanner, ranges, &table);
    ((TermTable *)tables)[thread] = table;
    return status;
}

static Status run_wordcount(Trial *trial, uint64_t) {
    AUTO(text_job_close) TextJob job = {};
    TRY(text_job_open(trial, TOKENS_WORDS, &job));
    TermTable *tables = memory_allocate((size_t)trial->threads, sizeof *tables);
    Status status = text_job_read(&job, count_partition, tables);
    if (!status)
        status = counts_write_ranking(&job.group, tables, trial->output);
    terms_free_array(tables, (size_t)trial->threads);

    return status;
}

TEXT_KERNEL(wordcount, "count the words of a corpus", 0, text_params, run_wordcount);

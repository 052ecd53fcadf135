#include "harness/runner/dry_run.h"

#include "harness/runner/invocation.h"
#include "harness/util/scope.h"

void dry_run_print_commands(const Plan *plan) {
    EACH (note, &plan->notes)
        log_message("%s", *note);
    EACH (job, &plan->jobs) {
        AUTO(invocation_free)
        Invocation invocation = invocation_create(&plan->cluster, job, "RUN/scratch",
                                                  "RUN/scratch/records.jsonl", "RUN/scratch/answer");
        AUTO_FREE char *title = job_format_title(job);
        AUTO_FREE char *command = invocation_format_command(&invocation);
        printf("# %.*s: %d launches\n%s\n", (int)strcspn(title, "\r\n"), title, job->launches, command);
    }
}

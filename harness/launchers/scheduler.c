#include "harness/launchers/scheduler.h"

#include "harness/util/text.h"

extern const Scheduler slurm_scheduler;
static const Scheduler *const SCHEDULERS[] = {&slurm_scheduler};

/* The allocation variables of PBS, LSF and Grid Engine, which have no descriptor. */
static const char *const OTHER_ALLOCATION_VARIABLES[] = {"PBS_JOBID", "PBS_NODEFILE", "LSB_JOBID",
                                                         "PE_HOSTFILE", nullptr};

const Scheduler *scheduler_detect(void) {
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS); i++)
        if (SCHEDULERS[i]->is_in_allocation())
            return SCHEDULERS[i];
    return nullptr;
}

bool scheduler_is_local_host(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS); i++)
        if (SCHEDULERS[i]->host_name_variable && text_equals(name, getenv(SCHEDULERS[i]->host_name_variable)))
            return true;
    return false;
}

static void unset_variables(const char *const *names) {
    for (; *names; names++)
        unsetenv(*names);
}

void scheduler_hide_allocation(void) {
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS); i++)
        unset_variables(SCHEDULERS[i]->allocation_variables);
    unset_variables(OTHER_ALLOCATION_VARIABLES);
}

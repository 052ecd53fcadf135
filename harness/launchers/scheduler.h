/* A batch system. To add one, define its descriptor in a new file and list it in scheduler.c. */
#pragma once

#include "harness/util/error.h"

struct Cluster;

typedef struct {
    bool (*is_in_allocation)(void);
    /* Adds the allocation's hosts, with their slots and cores, to an empty cluster. */
    Status (*add_hosts)(struct Cluster *cluster);
    const char *host_name_variable; /* holds the scheduler's name for this host; may be nullptr */
    const char *launch_setting;     /* NAME=VALUE for a launcher inside an allocation; may be nullptr */
    const char *const *allocation_variables; /* by which mpirun detects an allocation; ends with nullptr */
} Scheduler;

/* The scheduler in whose allocation this process runs, or nullptr. */
const Scheduler *scheduler_detect(void);
/* Whether a scheduler calls this host `name`. */
bool scheduler_is_local_host(const char *name);
/* Unsets the variables by which mpirun would detect an allocation. */
void scheduler_hide_allocation(void);

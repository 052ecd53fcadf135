/* The properties of the environment in which launches ran, as text. */
#pragma once

#include "harness/model/launch_record.h"

typedef enum {
    ENVIRONMENT_MPI,
    ENVIRONMENT_TOOL,
    ENVIRONMENT_TRANSPORT,
    ENVIRONMENT_FILESYSTEM,
    ENVIRONMENT_LINK_RATE, /* "118 MB/s" */
    ENVIRONMENT_HOSTS,
    ENVIRONMENT_KERNEL,
    ENVIRONMENT_CPU,
    ENVIRONMENT_BINDING, /* the CPUs of each rank, as "0 | 1" */
    ENVIRONMENT_FLAGS,
    ENVIRONMENT_SOURCE,
    ENVIRONMENT_PROCESSORS, /* "CPU MODEL, 16 cores" */
    ENVIRONMENT_ADAPTERS,   /* "ib: mlx5_0:1 at 100 Gbit/s" */
} EnvironmentProperty;

/* What tables call the property, such as "file system". */
const char *environment_get_name(EnvironmentProperty property);
/* The distinct known values in `launch_count` launches, in order of first occurrence. */
Strings environment_list_values(const LaunchRecord *launches, size_t launch_count,
                                EnvironmentProperty property);
/* One launch's values, sorted and joined by ", "; "" if none is known. */
char *environment_format_values(const LaunchRecord *launch, EnvironmentProperty property) NEVER_NULL;

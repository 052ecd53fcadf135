/* What differs between MPI libraries. To add one, define its descriptor in a new file and list it in
 * mpi_implementations. Settings are NAME=VALUE, and lists end with nullptr. */
#pragma once

#include "harness/util/text.h"

#define TEXT_LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

typedef enum { TRANSPORT_SHARED_MEMORY, TRANSPORT_SOCKETS, TRANSPORT_VERBS } Transport;
typedef enum { RANK_SCOPE_HOST, RANK_SCOPE_WORLD, RANK_SCOPE_COUNT } RankScope;

/* The names of the variables that hold a rank's index and the rank count within one scope. */
typedef struct {
    const char *index, *count;
} RankVariables;

/* The library that the workers were built with, from libexec/mpimeter/mpi.facts. */
typedef struct {
    int open_mpi_version;           /* major; 0 for another implementation */
    const char *settings_directory; /* "" if unknown */
} MpiBuild;

/* Fields that are marked optional, and all lists, may be nullptr. */
typedef struct {
    const char *name;
    const char *abi;        /* the value of PRELOAD_LIBRARY_VARIABLE */
    const char *pmi_plugin; /* for srun --mpi */
    /* The major version of this implementation in `version_text` or in the build; 0 for another one. Both are
     * nullptr in the table's last entry, which is the default. */
    int (*parse_version)(const char *version_text);
    int (*get_built_version)(void);

    /* These fields apply only to the implementation that the workers were built with. */

    /* `hosts` has a NAME:RANKS for each host, and is empty for a local launch. */
    void (*add_mpirun_arguments)(int ranks, const Strings *hosts, Strings *command);
    /* Restricts the library to one transport, and then to one adapter. */
    void (*add_transport_settings)(Transport transport, Strings *settings);
    void (*add_adapter_settings)(Transport transport, const char *adapter, Strings *settings);
    /* Optional. Adds the names that ranks must unset if an adapter is selected. */
    void (*add_conflicting_variables)(Strings *names);
    /* Optional. For hosts that deny cross-memory attach. */
    void (*disable_cross_memory)(Strings *settings);
    /* Optional. Adds the settings of its files, from the highest precedence down. */
    void (*read_file_settings)(Strings *settings);
    /* Optional. Adds the settings that override the environment, and returns the new path of their file. */
    char *(*read_enforced_settings)(Strings *settings);
    /* Makes the ranks write a report that shows the size of MPI_COMM_WORLD, which parse_world_size returns;
     * 0 if the report does not state it. */
    void (*add_world_size_settings)(const char *report_path, Strings *settings);
    int (*parse_world_size)(const char *report, int requested_ranks);

    /* The prefix of the settings in its files, and the setting that disables those files. Optional. */
    const char *file_prefix, *disable_files_setting;

    /* The remaining fields of all implementations apply to every launch, because mpirun may belong to another
     * library, and pin and the emulator do not read the build. */

    const char *const *recorded_prefixes;  /* of the variables that a launch records */
    const char *const *transport_prefixes; /* of those that conflict with a pinned fabric */
    const char *const *placement_prefixes; /* of those that conflict with pin's binding */
    const char *const *abort_notices;      /* the first words of mpirun's messages that a rank has exited */
    RankVariables rank_variables[RANK_SCOPE_COUNT];
    const char *const *oversubscription_settings; /* for ranks that share cores */
    /* The variables that set the session directory on mpirun's host, and the directory of shared-memory
     * segments. A user's setting whose name has the suffix takes precedence. */
    const char *const *session_variables, *session_suffix;
    const char *const *segment_variables, *segment_suffix;
    /* Optional. Adds unrecorded settings for the launcher, given the fabric's. */
    void (*add_launcher_settings)(const Strings *fabric_settings, Strings *settings);
    /* Optional. Makes mpirun reach other hosts through `agent` instead of ssh, with files in `directory`. */
    void (*add_agent_settings)(const char *agent, const char *directory, Strings *settings);
} MpiImplementation;

/* Ends with nullptr. */
extern const MpiImplementation *const mpi_implementations[];
#define EACH_MPI_IMPLEMENTATION(mpi)                                                                         \
    for (const MpiImplementation *const *entry_ = mpi_implementations, *(mpi); ((mpi) = *entry_); entry_++)

const MpiBuild *mpi_get_build(void);
/* The implementation that the workers were built with. */
const MpiImplementation *mpi_get_implementation(void);
/* Whether a text such as "mpirun (Open MPI) 4.1.4" or "Open MPI 4" names a library that is compatible with
 * the workers'. */
bool mpi_matches_version(const char *version_text);
/* The new path of mpirun, or nullptr. */
char *mpi_find_mpirun(void);
/* The settings in the user's and the site's files, UCX's included. Of equal names the first applies, and the
 * environment overrides all. */
Strings mpi_read_file_settings(void);

/* A program that starts ranks. To add one, define NAME_launcher in a new file and list it in LAUNCHERS. */
#pragma once

#include "harness/launchers/invocation.h"
#include "harness/launchers/mpi_implementation.h"

/* The first is the default. */
#define LAUNCHERS(ENTRY, SEPARATOR) ENTRY(mpirun) SEPARATOR ENTRY(srun)
#define LAUNCHER_NAME(name) #name
#define LAUNCHER_NAMES LAUNCHERS(LAUNCHER_NAME, "|")

struct Cluster;
struct RankPlacement;

typedef struct Launcher {
    Status (*check_available)(void); /* may be nullptr */
    /* Appends the launcher and its options. `placement` is empty for a cluster without hosts. */
    void (*add_command)(const struct Cluster *cluster, const struct RankPlacement *placement, int ranks,
                        Invocation *invocation);
    RankVariables rank_variables[RANK_SCOPE_COUNT]; /* unless they are the MPI implementation's */
} Launcher;

/* Finds the launcher for --launcher `name`, and checks that it is usable. nullptr selects the default. */
[[nodiscard]] Status launcher_select(const char *name, const Launcher **launcher);

typedef struct {
    int index, count;
} RankPosition;

/* In a rank: its position, from the launcher's variables. Without them it is rank 0 of 1. */
RankPosition launcher_get_rank_position(RankScope scope);

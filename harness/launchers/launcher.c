#include "harness/launchers/launcher.h"

#define DECLARE_LAUNCHER(name) extern const Launcher name##_launcher;
#define LIST_LAUNCHER(name) {#name, &name##_launcher},

LAUNCHERS(DECLARE_LAUNCHER, )
static const struct {
    const char *name;
    const Launcher *launcher;
} LAUNCHER_TABLE[] = {LAUNCHERS(LIST_LAUNCHER, )};

Status launcher_select(const char *name, const Launcher **launcher) {
    for (size_t i = 0; i < COUNT_OF(LAUNCHER_TABLE); i++)
        if (!name || text_equals(name, LAUNCHER_TABLE[i].name)) {
            *launcher = LAUNCHER_TABLE[i].launcher;
            return (*launcher)->check_available ? (*launcher)->check_available() : STATUS_OK;
        }
    return FAILURE(STATUS_BAD_INPUT, "--launcher must be " LAUNCHER_NAMES ", not '%s'", name);
}

static bool read_rank_position(RankVariables variables, RankPosition *position) {
    const char *index = variables.index ? getenv(variables.index) : nullptr;
    if (!index)
        return false;
    const char *count = getenv(variables.count);
    position->index = (int)strtol(index, nullptr, 10);
    position->count = count ? (int)strtol(count, nullptr, 10) : position->index + 1;
    return true;
}

RankPosition launcher_get_rank_position(RankScope scope) {
    RankPosition position = {.count = 1};
    /* mpirun's variables come first, because inside an allocation its daemons inherit the scheduler's. */
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (read_rank_position(mpi->rank_variables[scope], &position))
            return position;
    }
    for (size_t i = 0; i < COUNT_OF(LAUNCHER_TABLE); i++)
        if (read_rank_position(LAUNCHER_TABLE[i].launcher->rank_variables[scope], &position))
            break;
    return position;
}

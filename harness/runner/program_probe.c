#include "harness/runner/program_probe.h"

#include "harness/launchers/mpi_implementation.h"
#include "harness/protocol/preload.h"
#include "harness/runner/scratch.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

static constexpr char WORLD_FILE[] = "world";

void program_probe_add_settings(const Job *job, const char *scratch_directory, const char *records_path,
                                Strings *settings) {
    AUTO_FREE char *library = path_resolve_installed("libexec/mpimeter/libpreload.so");
    const char *inherited = getenv("LD_PRELOAD");
    strings_addf(settings, "LD_PRELOAD=%s%s%s", library, inherited ? ":" : "", inherited ? inherited : "");
    strings_addf(settings, PRELOAD_LIBRARY_VARIABLE "=%s", mpi_get_implementation()->abi);
    strings_addf(settings, "MPIMETER_RECORDS=%s", records_path);
    strings_addf(settings, "MPIMETER_RANKS=%d", job->ranks);
    if (job->ranks == 1)
        return;
    /* Fortran and static programs bypass the preloaded MPI_Init. */
    AUTO_FREE char *report_path = text_format("%s/%s", scratch_directory, WORLD_FILE);
    mpi_get_implementation()->add_world_size_settings(report_path, settings);
}

int program_probe_read_world_size(const Job *job, const char *scratch_directory, const LaunchRecord *launch) {
    AUTO_FREE char *report = scratch_consume_file(scratch_directory, WORLD_FILE);
    int reported_size = report ? mpi_get_implementation()->parse_world_size(report, job->ranks) : 0;
    return reported_size ? reported_size : (int)launch->placement.count;
}

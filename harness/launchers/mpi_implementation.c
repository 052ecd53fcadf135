#include "harness/launchers/mpi_implementation.h"

#include "harness/launchers/settings_file.h"
#include "harness/storage/schema.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

extern const MpiImplementation open_mpi_implementation, mpich_implementation;
const MpiImplementation *const mpi_implementations[] = {&open_mpi_implementation, &mpich_implementation,
                                                        nullptr};

static const Schema build_schema =
    OBJECT_SCHEMA(MpiBuild, FIELD_AS(MpiBuild, open_mpi_version, "open_mpi", schema_int, FIELD_REQUIRED),
                  FIELD_AS(MpiBuild, settings_directory, "settings_directory", schema_text));

const MpiBuild *mpi_get_build(void) {
    static MpiBuild build;
    if (!build.settings_directory) {
        AUTO_FREE char *path = path_resolve_installed("libexec/mpimeter/mpi.facts");
        if (!file_exists(path) || schema_read_file(&build_schema, path, &build))
            build = (MpiBuild){.open_mpi_version = 4, .settings_directory = ""};
    }
    return &build;
}

const MpiImplementation *mpi_get_implementation(void) {
    const MpiImplementation *const *entry = mpi_implementations;
    while (entry[1] && (*entry)->get_built_version && !(*entry)->get_built_version())
        entry++;
    return *entry;
}

bool mpi_matches_version(const char *version_text) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (mpi->parse_version && mpi->parse_version(version_text) != mpi->get_built_version())
            return false;
    }
    return true;
}

char *mpi_find_mpirun(void) {
    const char *requested = getenv("MPIMETER_MPIRUN");
    char *path = program_find(requested ? requested : BUILT_MPIRUN);
    return path || requested ? path : program_find("mpirun");
}

Strings mpi_read_file_settings(void) {
    Strings settings = {};
    const MpiImplementation *mpi = mpi_get_implementation();
    if (mpi->read_file_settings)
        mpi->read_file_settings(&settings);
    const char *const ucx_directories[] = {".", getenv("UCX_CONFIG_DIR"), getenv("HOME"), "/etc/ucx"};
    for (size_t i = 0; i < COUNT_OF(ucx_directories); i++)
        settings_file_read(ucx_directories[i], "/ucx.conf", "", &settings);
    return settings;
}

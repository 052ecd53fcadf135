#include "harness/launchers/launch_directories.h"

#include "harness/launchers/mpi_implementation.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/temporary_directories.h"

/* mpirun forwards the MPI implementation's variables to every host, so the local paths use these names. */
#define SEGMENTS_VARIABLE "MPIMETER_LAUNCH_SEGMENTS"
#define TMPDIR_VARIABLE "MPIMETER_LAUNCH_TMPDIR"

static bool has_setting_with_suffix(const Settings *settings, const char *suffix) {
    EACH (setting, settings)
        if (suffix && text_ends_with(setting->name, suffix))
            return true;
    return false;
}

/* Returns nullptr if the directory cannot be created. */
static char *create_private_directory(const char *parent) {
    AUTO_FREE char *absolute = path_make_absolute(parent);
    AUTO_FREE char *path = text_format("%s/mpimeter-XXXXXX", absolute);
    return temporary_directory_create(path) ? STEAL(path) : nullptr;
}

static void remove_directory(char *path) {
    if (path)
        temporary_directory_remove(path);
    free(path);
}

/* The same order as Open MPI's. */
static const char *get_temporary_parent(void) {
    static const char *const VARIABLES[] = {"TMPDIR", "TEMP", "TMP"};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i]);
        if (value && *value)
            return value;
    }
    return "/tmp";
}

LaunchDirectories launch_directories_create(const Settings *settings, bool redirect_tmpdir,
                                            Strings *environment) {
    LaunchDirectories directories = {.temporary = create_private_directory(get_temporary_parent())};
    bool has_segment_directory = false;
    EACH_MPI_IMPLEMENTATION(mpi) {
        has_segment_directory |= has_setting_with_suffix(settings, mpi->segment_suffix);
        if (directories.temporary && !has_setting_with_suffix(settings, mpi->session_suffix))
            for (const char *const *name = mpi->session_variables; name && *name; name++)
                strings_addf(environment, "%s=%s", *name, directories.temporary);
    }
    if (directories.temporary && redirect_tmpdir)
        strings_addf(environment, TMPDIR_VARIABLE "=%s", directories.temporary);
    if (!has_segment_directory)
        directories.segments = create_private_directory("/dev/shm");
    if (directories.segments)
        strings_addf(environment, SEGMENTS_VARIABLE "=%s", directories.segments);
    return directories;
}

void launch_directories_remove(LaunchDirectories *directories) {
    remove_directory(directories->segments);
    remove_directory(directories->temporary);
}

static void copy_directory_variable(const char *name, const char *source_variable) {
    const char *path = getenv(source_variable);
    if (path && directory_exists(path))
        setenv(name, path, 1);
}

void launch_directories_apply_to_rank(void) {
    launch_directories_unset_session(); /* the rank inherits it beside the one that its daemon sets */
    EACH_MPI_IMPLEMENTATION(mpi) {
        for (const char *const *name = mpi->segment_variables; name && *name; name++)
            copy_directory_variable(*name, SEGMENTS_VARIABLE);
    }
    copy_directory_variable("TMPDIR", TMPDIR_VARIABLE);
}

void launch_directories_unset_session(void) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        for (const char *const *name = mpi->session_variables; name && *name; name++)
            unsetenv(*name);
    }
}

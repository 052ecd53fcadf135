#include "harness/launchers/environment.h"

#include "harness/launchers/mpi_implementation.h"
#include "harness/util/scope.h"

const char *const transport_library_prefixes[] = {"UCX_", nullptr};
static const char *const UCX_TRANSPORT_PREFIXES[] = {"UCX_TLS=", "UCX_NET_DEVICES=", nullptr};

bool environment_matches_prefix(const char *entry, const char *const *prefixes) {
    for (; prefixes && *prefixes; prefixes++)
        if (text_starts_with(entry, *prefixes))
            return true;
    return false;
}

static bool is_recorded(const char *entry) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (environment_matches_prefix(entry, mpi->recorded_prefixes))
            return true;
    }
    return environment_matches_prefix(entry, transport_library_prefixes);
}

static bool is_transport_setting(const char *entry) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (environment_matches_prefix(entry, mpi->transport_prefixes))
            return true;
    }
    return environment_matches_prefix(entry, UCX_TRANSPORT_PREFIXES);
}

static bool is_dropped(const char *entry, bool is_pinned) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (environment_matches_prefix(entry, mpi->placement_prefixes))
            return true;
    }
    return is_pinned && is_transport_setting(entry);
}

/* The item of `entries` that has the same name as `entry`, or nullptr. */
static char **find_entry(const Strings *entries, const char *entry) {
    size_t length = strcspn(entry, "=");
    EACH (candidate, entries)
        if (strncmp(*candidate, entry, length) == 0 && (*candidate)[length] == '=')
            return candidate;
    return nullptr;
}

void environment_remove(Environment *environment, const char *name) {
    Strings *all = &environment->all;
    char **entry = find_entry(all, name);
    if (!all->items || !entry)
        return;
    free(*entry);
    /* Moves the terminating nullptr too. */
    memmove(entry, entry + 1, (size_t)(all->items + all->count-- - entry) * sizeof *entry);
}

void environment_put(Environment *environment, const char *entry) {
    environment_remove(environment, entry);
    strings_add(&environment->all, entry);
}

/* The library cannot ignore one line of a file, and rejects some lines beside the fabric's settings even if
 * they are emptied. So after a conflict the files are disabled, and their other lines move to the
 * environment. */
static void override_settings_files(const MpiImplementation *mpi, bool is_pinned, Environment *environment) {
    AUTO(strings_free) Strings file_settings = mpi_read_file_settings();
    bool has_conflict = false;
    EACH (entry, &file_settings)
        has_conflict |= text_starts_with(*entry, mpi->file_prefix) && is_dropped(*entry, is_pinned) &&
                        !find_entry(&environment->all, *entry);
    if (!has_conflict)
        return;
    EACH (entry, &file_settings)
        if (text_starts_with(*entry, mpi->file_prefix) && !is_dropped(*entry, is_pinned) &&
            !find_entry(&environment->all, *entry))
            strings_add(&environment->all, *entry);
    environment_put(environment, mpi->disable_files_setting);
}

static void add_launcher_settings(const Strings *fabric_settings, Environment *environment) {
    AUTO(strings_free) Strings settings = {};
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (mpi->add_launcher_settings)
            mpi->add_launcher_settings(fabric_settings, &settings);
    }
    EACH (entry, &settings)
        environment_put(environment, *entry);
}

Environment environment_create(const Strings *fabric_settings, bool is_pinned) {
    const MpiImplementation *mpi = mpi_get_implementation();
    Environment environment = {};
    for (char **entry = environ; *entry; entry++)
        if (!is_dropped(*entry, is_pinned))
            strings_add(&environment.all, *entry);
    EACH (entry, fabric_settings)
        environment_put(&environment, *entry);
    if (mpi->file_prefix)
        override_settings_files(mpi, is_pinned, &environment);
    EACH (entry, &environment.all)
        if (is_recorded(*entry) || strings_contain(fabric_settings, *entry))
            strings_add(&environment.settings, *entry);
    strings_sort(&environment.settings);
    add_launcher_settings(fabric_settings, &environment);
    return environment;
}

Settings environment_describe(const Environment *environment) {
    const MpiImplementation *mpi = mpi_get_implementation();
    AUTO(strings_free) Strings by_precedence = {};
    if (mpi->read_enforced_settings)
        free(mpi->read_enforced_settings(&by_precedence));
    strings_extend(&by_precedence, &environment->settings);
    bool are_files_disabled = mpi->file_prefix && strings_contain(&by_precedence, mpi->disable_files_setting);
    AUTO(strings_free) Strings file_settings = mpi_read_file_settings();
    EACH (entry, &file_settings)
        if (!are_files_disabled || !text_starts_with(*entry, mpi->file_prefix))
            strings_add(&by_precedence, *entry);
    Settings settings = {};
    for (size_t i = by_precedence.count; i--;) {
        char *value = by_precedence.items[i], *name = strsep(&value, "=");
        settings_set(&settings, name, value ? value : "");
    }
    return settings;
}

Status environment_check_enforced(const Strings *fabric_settings) {
    const MpiImplementation *mpi = mpi_get_implementation();
    AUTO(strings_free) Strings enforced = {};
    AUTO_FREE char *path = mpi->read_enforced_settings ? mpi->read_enforced_settings(&enforced) : nullptr;
    EACH (entry, &enforced)
        if (is_transport_setting(*entry) && !strings_contain(fabric_settings, *entry))
            return FAILURE(STATUS_BAD_INPUT, "%s enforces %s; use --fabric auto, or have that line removed",
                           path, *entry + strlen(mpi->file_prefix));
    return STATUS_OK;
}

void environment_free(Environment *environment) {
    strings_free(&environment->all);
    strings_free(&environment->settings);
}

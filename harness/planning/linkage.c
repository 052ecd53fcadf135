#include "harness/planning/linkage.h"

#include "harness/launchers/mpi_implementation.h"
#include "harness/protocol/preload.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

static constexpr size_t MAX_SCANNED_BYTES = 128 << 20;
static constexpr double LDD_TIMEOUT_SECONDS = 60;

/* Whether the file contains any of `symbols`. A file that cannot be read gives `fallback`. */
static bool file_has_symbol(const char *path, const char *const *symbols, bool fallback) {
    AUTO_FREE char *data = nullptr;
    size_t size;
    if (file_read(path, MAX_SCANNED_BYTES, &data, &size))
        return fallback;
    while (*symbols && !memmem(data, size, *symbols, strlen(*symbols)))
        symbols++;
    return *symbols != nullptr;
}

static bool may_call_mpi(const char *path) {
    static const char *const SYMBOLS[] = {"MPI_Init",    "mpi_init",        "dlopen", "dlmopen",
                                          "execv",       "execl",           "system", "popen",
                                          "posix_spawn", "execute_command", nullptr};
    return file_has_symbol(path, SYMBOLS, true);
}

/* These import dlopen or execve, but call them only for the program, which then imports such a function. */
static bool is_language_runtime(const char *name) {
    static const char *const PREFIXES[] = {"libc.",   "libm.",     "libpthread.",  "librt.",
                                           "libdl.",  "libgcc_s.", "libstdc++.",   "libgomp.",
                                           "libomp.", "libiomp5.", "libgfortran.", "libquadmath."};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(name, PREFIXES[i]))
            return true;
    return false;
}

/* libmpi.so.40, libmpich.so.12, libmpi_cray.so.12, or their bindings. */
static bool is_mpi_library(const char *name, const char *path) {
    return text_starts_with(name, "libmpi") &&
           file_has_symbol(path, (const char *const[]){"PMPI_Init", nullptr}, false);
}

ProgramLinkage linkage_inspect_program(const char *path) {
    AUTO_FREE char *listing =
        process_capture_output((char *[]){"ldd", (char *)path, nullptr}, nullptr, LDD_TIMEOUT_SECONDS);
    ProgramLinkage linkage = {.lacks_mpi = listing && strstr(listing, " => ") && !may_call_mpi(path)};
    const char *mpi_library = nullptr;
    bool uses_open_mpi = false;
    AUTO(strings_free) Strings lines = strings_split(listing, "\n");
    EACH (line, &lines) {
        /* "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)" for a library that is linked by its path. */
        char *address = strstr(*line, " (0x"), *arrow = strstr(*line, " => ");
        if (address)
            *address = '\0';
        const char *library = arrow ? arrow + strlen(" => ") : *line, *name = basename(library);
        if (is_language_runtime(name) || (!arrow && (text_starts_with(name, "ld") || name == library)))
            continue;
        linkage.lacks_mpi = linkage.lacks_mpi && !may_call_mpi(library);
        if (!uses_open_mpi && is_mpi_library(name, library)) {
            mpi_library = library;
            uses_open_mpi = file_has_symbol(library, (const char *const[]){OPEN_MPI_SYMBOL, nullptr}, false);
        }
    }
    if (mpi_library && uses_open_mpi != text_equals(mpi_get_implementation()->abi, "openmpi"))
        linkage.foreign_library = text_intern(mpi_library);
    return linkage;
}

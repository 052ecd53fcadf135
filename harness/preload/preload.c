/* Preloaded into a user's program. It links no MPI library and includes no mpi.h, so it leaves a program of
 * any MPI library intact, and loads libprobe.so only into one that has mpimeter's ABI. */
#include "harness/protocol/preload.h"

#include "harness/util/failure.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* The handle of libprobe.so between MPI_Init and MPI_Finalize. */
static void *probe;

[[noreturn]] static void exit_with_error(Status status) {
    failure_send(status);
    _exit((int)status);
}

static int add_object_path(struct dl_phdr_info *object, [[maybe_unused]] size_t size, void *paths) {
    strings_add(paths, object->dlpi_name);
    return 0;
}

/* The program's own definition of `name`, or nullptr. Python loads its MPI library with RTLD_LOCAL, which
 * RTLD_NEXT does not search. */
static void *find_function(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    AUTO(strings_free) Strings paths = {};
    if (!function)
        dl_iterate_phdr(add_object_path, &paths);
    for (size_t i = 0; i < paths.count && !function; i++) {
        void *object = dlopen(paths.items[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            continue;
        Dl_info own, found;
        void *candidate = dlsym(object, name);
        if (dladdr(&probe, &own) && dladdr(candidate, &found) && found.dli_fbase != own.dli_fbase)
            function = candidate;
        dlclose(object);
    }
    return function;
}

static void *require_function(const char *name) {
    void *function = find_function(name);
    if (!function)
        exit_with_error(FAILURE(STATUS_FAILED, "the program calls %s, but has loaded no MPI library", name));
    return function;
}

/* The path of the program's MPI library if libprobe.so can call it, or nullptr. A serial stub of MPI has no
 * profiling interface. */
static const char *find_compatible_library(void) {
    const char *ranks = getenv("MPIMETER_RANKS"), *expected = getenv(PRELOAD_LIBRARY_VARIABLE);
    Dl_info library;
    if (!ranks || !expected || !dladdr(find_function("PMPI_Init"), &library))
        return nullptr;
    void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    bool is_open_mpi = handle && dlsym(handle, OPEN_MPI_SYMBOL);
    if (is_open_mpi == text_equals(expected, "openmpi"))
        return strstr(library.dli_fname, "libmpi_abi") ? nullptr : library.dli_fname;
    if (!text_equals(ranks, "1"))
        exit_with_error(FAILURE(STATUS_BAD_INPUT, MPI_MISMATCH_FORMAT, "the program", library.dli_fname,
                                is_open_mpi ? "MPICH or a derivative" : "Open MPI"));
    /* MPICH aborts if it sees Open MPI's launcher. Without these it is a singleton, which suits one rank. */
    unsetenv("PMIX_VERSION");
    unsetenv("PMIX_NAMESPACE");
    unsetenv("PMIX_RANK");
    return nullptr;
}

static void call_probe(const char *name) {
    void (*function)(void) = probe ? dlsym(probe, name) : nullptr;
    if (!function)
        exit_with_error(FAILURE(STATUS_FAILED, "cannot load libprobe.so into the program: %s", dlerror()));
    function();
}

static int start_probe(const char *library, int result) {
    Dl_info own;
    if (!library || result != 0 || !dladdr(&probe, &own))
        return result;
    AUTO_FREE char *path =
        text_format("%.*slibprobe.so", (int)(basename(own.dli_fname) - own.dli_fname), own.dli_fname);
    /* The probe's MPI calls must bind to the program's copy of the library. */
    dlopen(library, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    probe = dlopen(path, RTLD_LAZY);
    call_probe("mpimeter_start_timing");
    return result;
}

int MPI_Init(int *argc, char ***argv) {
    const char *library = find_compatible_library();
    typeof(MPI_Init) *next = require_function("MPI_Init");
    return start_probe(library, next(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    const char *library = find_compatible_library();
    typeof(MPI_Init_thread) *next = require_function("MPI_Init_thread");
    return start_probe(library, next(argc, argv, required, provided));
}

int MPI_Finalize(void) {
    if (probe)
        call_probe("mpimeter_stop_timing");
    typeof(MPI_Finalize) *next = require_function("MPI_Finalize");
    return next();
}

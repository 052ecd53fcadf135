#include "harness/planning/python_interpreter.h"

#include "harness/launchers/mpi_implementation.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

static constexpr double QUERY_TIMEOUT_SECONDS = 30;

typedef struct {
    bool is_runnable;
    Strings modules;
} InterpreterInfo;

static bool has_found_foreign_mpi4py;

static InterpreterInfo query_interpreter(const char *path, const Strings *all_modules) {
    AUTO(strings_free) Strings command = {};
    STRINGS_ADD(&command, path, "-c",
                "import sys, importlib.util as u; sys.path[:] = filter(None, sys.path); "
                "print(*(m for m in set(sys.argv[1:]) if u.find_spec(m.split('.')[0]) and u.find_spec(m)))");
    strings_extend(&command, all_modules);
    AUTO_FREE char *output = process_capture_output(command.items, nullptr, QUERY_TIMEOUT_SECONDS);
    return (InterpreterInfo){output != nullptr, strings_split(output, " \n")};
}

static bool has_modules(const char *path, const Strings *required_modules, const Strings *all_modules) {
    static StringMap paths;
    static VECTOR(InterpreterInfo) cache;
    size_t index = string_map_intern(&paths, path);
    if (index == cache.count)
        PUSH(&cache, query_interpreter(path, all_modules));
    EACH (module, required_modules)
        if (!strings_contain(&cache.items[index].modules, *module))
            return false;
    return cache.items[index].is_runnable;
}

/* An mpi4py of another MPI library would crash, or start as separate one-rank jobs. */
static bool has_compatible_mpi4py(char *path) {
    static char script[] = "import sys; sys.path[:] = filter(None, sys.path); "
                           "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; "
                           "name, version = MPI.get_vendor(); "
                           "print(name, version[0])";
    AUTO_FREE char *output =
        process_capture_output((char *[]){path, "-c", script, nullptr}, nullptr, QUERY_TIMEOUT_SECONDS);
    bool is_compatible = output && mpi_matches_version(output);
    has_found_foreign_mpi4py |= !is_compatible;
    return is_compatible;
}

/* The first python3 on PATH is often one without the system's packages. */
static const char *search_candidates(const Strings *required_modules, const Strings *all_modules) {
    AUTO(strings_free) Strings candidates = {};
    AUTO(strings_free) Strings directories = strings_split(getenv("PATH"), ":");
    const char *preferred = getenv("MPIMETER_PYTHON");
    if (preferred)
        strings_add(&candidates, preferred);
    strings_add(&directories, "/usr/bin");
    EACH (directory, &directories)
        strings_addf(&candidates, "%s/python3", *directory);
    EACH (candidate, &candidates) {
        AUTO_FREE char *path = program_find(*candidate);
        if (path && has_modules(path, required_modules, all_modules) &&
            (!strings_contain(required_modules, "mpi4py") || has_compatible_mpi4py(path)))
            return text_intern(path);
    }
    return nullptr;
}

PythonSearchResult python_find_interpreter(const Strings *required_modules, const Strings *all_modules) {
    static StringMap module_lists;
    static VECTOR(const char *) cache;
    AUTO_FREE char *key = strings_join(required_modules, ",");
    size_t index = string_map_intern(&module_lists, key);
    if (index == cache.count)
        PUSH(&cache, search_candidates(required_modules, all_modules));
    return (PythonSearchResult){cache.items[index],
                                has_found_foreign_mpi4py && strings_contain(required_modules, "mpi4py")};
}

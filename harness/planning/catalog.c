#include "harness/planning/catalog.h"

#include "harness/planning/python_interpreter.h"
#include "harness/protocol/manifest.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

typedef struct {
    BenchmarkManifests variants;
    PresetManifests presets;
    ParameterManifests parameters;
    Strings python_modules; /* of all variants */
} Catalog;

static void read_manifests(Catalog *catalog, bool is_python) {
    AUTO_FREE char *directory = path_resolve_installed("libexec/mpimeter");
    AUTO(strings_free) Strings names = directory_list(directory);
    EACH (name, &names)
        if (text_ends_with(*name, ".json") && text_ends_with(*name, "_twin.json") == is_python &&
            manifest_file_read(directory, *name, &catalog->variants, &catalog->presets))
            log_message("%s/%s is damaged (%s); build or install mpimeter again", directory, *name,
                        error_get_message());
}

static const Catalog *load_catalog(void) {
    static Catalog catalog;
    static bool is_loaded;
    if (is_loaded)
        return &catalog;
    is_loaded = true;
    /* Python variants inherit from the workers' variants, so those come first. */
    read_manifests(&catalog, false);
    read_manifests(&catalog, true);
    EACH (manifest, &catalog.variants) {
        EACH (parameter, &manifest->parameters)
            PUSH(&catalog.parameters, *parameter);
        EACH (module, &manifest->python_modules)
            strings_add_unique(&catalog.python_modules, *module);
    }
    return &catalog;
}

const BenchmarkManifests *catalog_get_variants(void) {
    return &load_catalog()->variants;
}

const BenchmarkManifest *catalog_find_variant(const char *benchmark, const char *variant) {
    return manifests_find(catalog_get_variants(), benchmark, variant);
}

Strings catalog_list_benchmarks(void) {
    Strings names = {};
    EACH (manifest, catalog_get_variants())
        strings_add_unique(&names, manifest->name);
    return names;
}

Strings catalog_list_variants(const char *benchmark) {
    Strings names = {};
    EACH (manifest, catalog_get_variants())
        if (text_equals(manifest->name, benchmark))
            strings_add(&names, manifest->variant);
    return names;
}

Strings catalog_list_app_jobs(void) {
    Strings names = {};
    EACH (manifest, catalog_get_variants())
        if (manifest->writes_output && manifest == catalog_find_variant(manifest->name, nullptr))
            strings_add(&names, manifest->name);
    return names;
}

const ParameterManifests *catalog_get_parameters(void) {
    return &load_catalog()->parameters;
}

const PresetManifests *catalog_get_presets(void) {
    return &load_catalog()->presets;
}

const PresetManifest *catalog_find_preset(const char *name) {
    EACH (preset, catalog_get_presets())
        if (text_equals(preset->name, name))
            return preset;
    return nullptr;
}

static PythonSearchResult find_interpreter(const BenchmarkManifest *manifest) {
    return python_find_interpreter(&manifest->python_modules, &load_catalog()->python_modules);
}

const char *catalog_find_missing_package(const BenchmarkManifest *manifest) {
    if (*manifest->missing_package)
        return manifest->missing_package;
    if (!manifest->is_python)
        return nullptr;
    PythonSearchResult result = find_interpreter(manifest);
    if (result.interpreter)
        return nullptr;
    return result.has_foreign_mpi4py ? "mpi4py, built with the same MPI library as mpimeter"
                                     : manifest->python_package;
}

void catalog_add_program(const BenchmarkManifest *manifest, Strings *command) {
    if (manifest->is_python)
        STRINGS_ADD(command, find_interpreter(manifest).interpreter, "-B", "-Xutf8");
    strings_add(command, manifest->program);
}

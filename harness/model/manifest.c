#include "harness/model/manifest.h"

const char *const parameter_type_names[] = {"text", "file", "integer", "number", "choice", nullptr};

BenchmarkManifest manifest_create(const char *name, const char *variant) {
    return (BenchmarkManifest){.name = name,
                               .variant = variant,
                               .summary = "",
                               .time_name = "",
                               .version = 1,
                               .kind = KIND_GROUP,
                               .default_sizes = "",
                               .inputs = "",
                               .uses_mpi = true,
                               .missing_package = "",
                               .program = "",
                               .python_package = ""};
}

void manifest_free(BenchmarkManifest *manifest) {
    free(manifest->parameters.items);
    strings_free(&manifest->python_modules);
    strings_free(&manifest->command);
}

const BenchmarkManifest *manifests_find(const BenchmarkManifests *manifests, const char *name,
                                        const char *variant) {
    EACH (manifest, manifests)
        if (text_equals(manifest->name, name) && (!variant || text_equals(manifest->variant, variant)))
            return manifest;
    return nullptr;
}

const ParameterManifest *parameters_find(const ParameterManifests *parameters, const char *name) {
    EACH (parameter, parameters)
        if (text_equals(parameter->name, name))
            return parameter;
    return nullptr;
}

const char *parameter_get_value_hint(const ParameterManifest *parameter) {
    return *parameter->choices ? parameter->choices : parameter_type_names[parameter->type];
}

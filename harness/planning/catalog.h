/* The installed manifests. They are read on first use, and last until the process ends. */
#pragma once

#include "harness/model/manifest.h"

/* A benchmark's first variant is its default. */
const BenchmarkManifests *catalog_get_variants(void);
/* A null `variant` finds the default. Returns nullptr if there is none. */
const BenchmarkManifest *catalog_find_variant(const char *benchmark, const char *variant);
Strings catalog_list_benchmarks(void);
Strings catalog_list_variants(const char *benchmark);
/* The benchmarks that `app` can run. */
Strings catalog_list_app_jobs(void);
/* The parameters of all variants, so a name may repeat. */
const ParameterManifests *catalog_get_parameters(void);
const PresetManifests *catalog_get_presets(void);
/* nullptr if no preset has this name. */
const PresetManifest *catalog_find_preset(const char *name);

/* The package that would make the variant runnable, or nullptr if it is. May start interpreters. */
const char *catalog_find_missing_package(const BenchmarkManifest *manifest);
/* Appends the words that start a runnable variant's program. */
void catalog_add_program(const BenchmarkManifest *manifest, Strings *command);

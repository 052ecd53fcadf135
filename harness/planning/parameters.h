/* Validates the benchmarks' own options against their manifests. */
#pragma once

#include "harness/model/manifest.h"
#include "harness/util/arguments.h"

/* Adds the value of each of the manifest's parameters to `options`, and NAME=VALUE to `overrides` for those
 * that differ from their defaults. */
[[nodiscard]] Status parameters_resolve(const BenchmarkManifest *manifest, const Arguments *arguments,
                                        Settings *options, Strings *overrides);

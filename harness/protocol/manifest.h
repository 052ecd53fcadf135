/* Manifest files: the output of `describe` in a worker or the generator, and NAME_twin.json
 * (docs/adding-a-benchmark.md). */
#pragma once

#include "harness/model/manifest.h"

typedef struct {
    const char *program; /* a file name in the manifest's directory; may be nullptr */
    BenchmarkManifests benchmarks;
    PresetManifests presets;
} ManifestFile;

/* Writes the file as one line to standard output. */
[[nodiscard]] Status manifest_file_print(const ManifestFile *file);
/* Appends the contents of `directory`/`name` to the lists. A Python variant inherits from the first variant
 * of its benchmark in `benchmarks`. After a failure, the entries before the invalid one stay. */
[[nodiscard]] Status manifest_file_read(const char *directory, const char *name,
                                        BenchmarkManifests *benchmarks, PresetManifests *presets);

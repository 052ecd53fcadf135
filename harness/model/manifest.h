/* What the driver knows of a benchmark variant or a generator preset. Texts are interned or static, and ""
 * where absent. The fields follow `Benchmark` and `BenchParam` in harness/bench.h. */
#pragma once

#include "harness/model/launch_record.h"

typedef enum {
    PARAMETER_TEXT,
    PARAMETER_FILE,
    PARAMETER_INTEGER,
    PARAMETER_NUMBER,
    PARAMETER_CHOICE,
} ParameterType;

/* By enumerator. Ends with nullptr. */
extern const char *const parameter_type_names[];

/* Declares the option --NAME of `run` and `app`. */
typedef struct {
    const char *name, *help;
    ParameterType type;
    const char *default_value;
    double min, max;
    const char *choices; /* comma-separated */
    bool preserves_output;
} ParameterManifest;

typedef VECTOR(ParameterManifest) ParameterManifests;

/* One variant of one benchmark, or a user's program. Start from manifest_create. */
typedef struct {
    const char *name, *variant, *summary, *time_name;
    int version;
    BenchmarkKind kind;
    const char *default_sizes;
    uint64_t max_size, size_multiple; /* 0 allows any size */
    const char
        *inputs; /* comma-separated shapes, a kernel's default preset, or a program's redacted command */
    ParameterManifests parameters;
    bool uses_mpi, is_serial, uses_threads, is_optional, is_sizeless, is_per_host;
    bool writes_output, has_inexact_output, holds_all_blocks, has_parts;

    const char *missing_package; /* what was absent when the worker was built */
    const char *program;         /* the path of the worker or the Python script */
    bool is_python;
    Strings python_modules;
    const char *python_package; /* provides `python_modules` */
    Strings command;            /* a user's program and its arguments; empty for a benchmark */
} BenchmarkManifest;

typedef VECTOR(BenchmarkManifest) BenchmarkManifests;

/* A preset of `mpimeter generate`. */
typedef struct {
    const char *name, *summary;
    uint64_t bytes;
    const char *file;     /* the generated file that is the input; "" if the directory is */
    bool has_common_name; /* a user may well have a directory of this name */
} PresetManifest;

typedef VECTOR(PresetManifest) PresetManifests;

BenchmarkManifest manifest_create(const char *name, const char *variant);
void manifest_free(BenchmarkManifest *manifest);
/* A null `variant` finds the benchmark's first, which is its default. Returns nullptr if there is none. */
const BenchmarkManifest *manifests_find(const BenchmarkManifests *manifests, const char *name,
                                        const char *variant);
/* nullptr if no parameter has this name. */
const ParameterManifest *parameters_find(const ParameterManifests *parameters, const char *name);
/* The parameter's choices, or else the name of its type, for help texts. */
const char *parameter_get_value_hint(const ParameterManifest *parameter);

static inline bool manifest_is_user_program(const BenchmarkManifest *manifest) {
    return manifest->command.count > 0;
}

static inline bool manifest_is_single_rank(const BenchmarkManifest *manifest) {
    return manifest->is_serial || !manifest->uses_mpi;
}

/* A job's input: a message shape, the user's file or directory, or a preset that is generated on demand. */
#pragma once

#include "harness/model/manifest.h"

typedef struct {
    const char *name; /* as recorded, and interned; "" if there is none */
    char *path; /* a kernel's file or directory; nullptr for a shape, or for a preset not yet generated */
    const PresetManifest *preset; /* nullptr unless it is generated */
    uint64_t requested_bytes;     /* the size to generate; 0 is the preset's default */
    uint64_t bytes, digest;       /* of its contents, after input_prepare */
} Input;

/* A new absolute path under which the ranks find the same file as the driver. Rejects a pipe, except for a
 * named one if `is_read_once`. */
[[nodiscard]] Status input_resolve_shared_path(const char *argument, bool is_read_once, char **path);
/* `argument` is a path if one exists and `may_be_path`, and else a preset. */
[[nodiscard]] Status input_resolve(const char *argument, bool may_be_path, uint64_t requested_bytes,
                                   Input *input);
/* Generates a preset below `scratch_directory`, and sets `bytes` and `digest`. Idempotent. */
[[nodiscard]] Status input_prepare(Input *input, const char *scratch_directory);
/* Whether both paths resolve to the same file or directory. */
bool inputs_have_same_path(const Input *a, const Input *b);
/* Whether its contents differ from those that input_prepare read. */
bool input_has_changed(const Input *input);
void input_free(Input *input);

/* The environment of a launch, in which a fabric's settings override the site's and the user's. */
#pragma once

#include "harness/model/settings.h"
#include "harness/util/text.h"

typedef struct {
    Strings all;      /* NAME=VALUE, for the launcher */
    Strings settings; /* the subset that configures MPI and UCX, sorted */
} Environment;

/* Of the variables of the libraries below MPI. Ends with nullptr. */
extern const char *const transport_library_prefixes[];
/* `prefixes` ends with nullptr, or is nullptr. */
bool environment_matches_prefix(const char *entry, const char *const *prefixes);

/* With `is_pinned`, inherited settings that select a transport are dropped. */
Environment environment_create(const Strings *fabric_settings, bool is_pinned);
/* Adds or replaces a NAME=VALUE, which is not recorded. */
void environment_put(Environment *environment, const char *entry);
void environment_remove(Environment *environment, const char *name);
/* The effective settings, from the environment and from files. Free its items. */
Settings environment_describe(const Environment *environment);
/* Fails if the site enforces a transport setting that `fabric_settings` lacks. */
[[nodiscard]] Status environment_check_enforced(const Strings *fabric_settings);
void environment_free(Environment *environment);

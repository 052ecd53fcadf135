/* Named texts in order of insertion, such as a launch's options or MCA settings. Lists are short. */
#pragma once

#include "harness/util/memory.h"

/* Both texts are interned. */
typedef struct {
    const char *name, *value;
} Setting;

typedef VECTOR(Setting) Settings;

/* nullptr if `name` is absent. */
const char *settings_find(const Settings *settings, const char *name);
/* "" if `name` is absent. */
const char *settings_get(const Settings *settings, const char *name);
/* Adds or replaces a setting. */
void settings_set(Settings *settings, const char *name, const char *value);
/* In any order. */
bool settings_are_equal(const Settings *a, const Settings *b);
/* Free its items. */
Settings settings_copy(const Settings *settings);

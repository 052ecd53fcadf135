#include "harness/model/settings.h"

#include "harness/util/string_map.h"

static Setting *find_setting(const Settings *settings, const char *name) {
    EACH (setting, settings)
        if (text_equals(setting->name, name))
            return setting;
    return nullptr;
}

const char *settings_find(const Settings *settings, const char *name) {
    const Setting *setting = find_setting(settings, name);
    return setting ? setting->value : nullptr;
}

const char *settings_get(const Settings *settings, const char *name) {
    const char *value = settings_find(settings, name);
    return value ? value : "";
}

void settings_set(Settings *settings, const char *name, const char *value) {
    Setting *setting = find_setting(settings, name);
    if (setting)
        setting->value = text_intern(value);
    else
        PUSH(settings, (Setting){text_intern(name), text_intern(value)});
}

bool settings_are_equal(const Settings *a, const Settings *b) {
    bool equal = a->count == b->count;
    EACH (setting, a)
        equal = equal && text_equals(setting->value, settings_find(b, setting->name));
    return equal;
}

Settings settings_copy(const Settings *settings) {
    Settings copy = {};
    EACH (setting, settings)
        PUSH(&copy, *setting);
    return copy;
}

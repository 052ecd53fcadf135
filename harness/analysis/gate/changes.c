#include "harness/analysis/gate/changes.h"

#include "harness/analysis/gate/control.h"
#include "harness/analysis/gate/spans.h"
#include "harness/model/environment.h"
#include "harness/util/scope.h"

static void add_change(Changes *changes, const char *name, const char *before, const char *after) {
    if (text_equals(before, after))
        return;
    before = *before ? before : "(none)";
    after = *after ? after : "(none)";
    AUTO_FREE char *key = text_format("%s\n%s\n%s", name, before, after);
    if (string_map_add(&changes->seen, key))
        PUSH(changes, (Change){text_copy(name), text_copy(before), text_copy(after)});
}

/* Each setting of either list, named by `prefix` and its own name. */
static void add_settings(Changes *changes, const char *prefix, const Settings *before,
                         const Settings *after) {
    const Settings *const sides[] = {before, after};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        EACH (setting, sides[side]) {
            AUTO_FREE char *name = text_format("%s%s", prefix, setting->name);
            add_change(changes, name, settings_get(before, setting->name),
                       settings_get(after, setting->name));
        }
}

static void add_properties(Changes *changes, EnvironmentProperty first, EnvironmentProperty last,
                           const LaunchRecord *before, const LaunchRecord *after) {
    for (EnvironmentProperty property = first; property <= last; property++) {
        AUTO_FREE char *old = environment_format_values(before, property);
        AUTO_FREE char *new = environment_format_values(after, property);
        add_change(changes, environment_get_name(property), old, new);
    }
}

/* One launch of `links` holds a curve for each pair of hosts. */
static bool is_compared(const Changes *changes, const Result *before, const Result *after) {
    return changes->last_launches[0] == before->launch && changes->last_launches[1] == after->launch;
}

static void add_launches(Changes *changes, const Result *before, const Result *after) {
    const LaunchRecord *old = before->launch, *new = after->launch;
    add_change(changes, "fabric", before->key.fabric, after->key.fabric);
    add_change(changes, "label", before->key.label, after->key.label);
    add_properties(changes, ENVIRONMENT_MPI, ENVIRONMENT_FILESYSTEM, old, new);
    add_settings(changes, "digest of the ", &old->digests, &new->digests);
    add_properties(changes, ENVIRONMENT_LINK_RATE, ENVIRONMENT_FLAGS, old, new);
    add_settings(changes, "", &old->settings, &new->settings);
    changes->last_launches[0] = old;
    changes->last_launches[1] = new;
}

void changes_add_results(Changes *changes, const Result *before, const Result *after) {
    if (!is_compared(changes, before, after))
        add_launches(changes, before, after);
    const Measurement *old = before->measurement, *new = after->measurement;
    add_change(changes, "proof of the wire", verification_names[old->verification],
               verification_names[new->verification]);
    AUTO_FREE char *name = text_format("checksum of %s's answer", after->key.benchmark);
    add_change(changes, name, old->checksum, new->checksum);
}

/* Each control is listed once, since its value differs a little from job to job. */
static void add_controls(Changes *changes, const Point *before, const Point *after) {
    Control old = control_get_median(before), new = control_get_median(after);
    for (ControlKind kind = 0; kind < CONTROL_COUNT; kind++) {
        AUTO_FREE char *name = text_format("host speed (%s)", control_get_name(kind));
        if (control_has_changed(kind, &old, &new) && string_map_add(&changes->seen, name))
            add_change(changes, name, format_seconds(old.seconds[kind]).text,
                       format_seconds(new.seconds[kind]).text);
    }
}

void changes_add_points(Changes *changes, const Point *before, const Point *after) {
    const Result *old = point_find_last_timed_result(before), *new = point_find_last_timed_result(after);
    if (!is_compared(changes, old, new))
        add_controls(changes, before, after);
    changes_add_results(changes, old, new);
}

void changes_free(Changes *changes) {
    EACH (change, changes) {
        free(change->name);
        free(change->before);
        free(change->after);
    }
    free(changes->items);
    string_map_free(&changes->seen);
    *changes = (Changes){};
}

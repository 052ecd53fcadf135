#include "harness/model/comparability.h"
#include "harness/util/string_map.h"

#include "harness/model/environment.h"
#include "harness/model/utf8.h"
#include "harness/util/scope.h"

/* The texts must be interned or static. Returns whether `known` holds another value in this scope. */
static bool add_condition(KnownConditions *known, const char *scope, Setting condition) {
    size_t index = string_map_intern(&known->scopes, scope);
    if (index == known->values.count)
        PUSH(&known->values, condition);
    return !text_equals(known->values.items[index].value, condition.value);
}

static char *format_settings(const Settings *settings) {
    AUTO(strings_free) Strings lines = {};
    EACH (setting, settings)
        strings_addf(&lines, "%s=%s", setting->name, setting->value);
    strings_sort(&lines);
    return strings_join(&lines, "\n");
}

/* A launch without hosts failed early or was imported. One of pandas or Spark has no MPI library. */
const char *known_conditions_add(KnownConditions *known, const LaunchRecord *launch) {
    const JobIdentity *job = &launch->identity;
    const char *source = source_names[job->source], *difference = nullptr;
    bool has_mpi = *launch->mpi_version;
    AUTO(strings_free) Strings cpus = environment_list_values(launch, 1, ENVIRONMENT_CPU);
    AUTO_FREE char *fabric = text_format("%s %s %d %d", source, job->fabric, job->ranks, job->kind),
                   *host_count = text_format("%zu", launch->hosts.count),
                   *link_rate = text_format("%a", launch->link_rate),
                   *settings = format_settings(&launch->settings);
    const struct {
        const char *name, *scope, *value;
    } conditions[] = {
        {"processor", source, cpus.count ? cpus.items[0] : nullptr},
        {"MPI library", source, has_mpi ? launch->mpi_version : nullptr},
        {"number of hosts", fabric, has_mpi ? host_count : nullptr},
        {"link rate", fabric, has_mpi && launch->link_rate > 0 ? link_rate : nullptr},
        {CONDITION_SETTINGS, fabric, has_mpi ? settings : nullptr},
    };
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (!conditions[i].value)
            continue;
        AUTO_FREE char *scope = text_format("%s, %s", conditions[i].name, conditions[i].scope);
        if (add_condition(known, scope, (Setting){conditions[i].name, text_intern(conditions[i].value)}) &&
            !difference)
            difference = conditions[i].name;
    }
    return difference;
}

void known_conditions_free(KnownConditions *known) {
    string_map_free(&known->scopes);
    free(STEAL(known->values).items);
}

static const char *find_first_difference(const KnownConditions *known, const KnownConditions *other) {
    for (size_t i = 0; i < other->values.count; i++) {
        ptrdiff_t index = string_map_find(&known->scopes, other->scopes.keys.items[i]);
        if (index >= 0 && !text_equals(known->values.items[index].value, other->values.items[i].value))
            return other->values.items[i].name;
    }
    return nullptr;
}

static void drop_copied_launches(Run *run, const Run *earlier) {
    size_t copied_count = 0;
    while (copied_count < run->results.count && copied_count < earlier->results.count &&
           run->results.items[copied_count].launch->fingerprint ==
               earlier->results.items[copied_count].launch->fingerprint)
        copied_count++;
    if (!copied_count)
        return;
    run->results.count -= copied_count;
    memmove(run->results.items, run->results.items + copied_count, run->results.count * sizeof(Result));
    strings_addf(&run->notes, "it is a copy of %s, so the launches that they share count once",
                 earlier->path);
}

/* Only the header of a measured run, which has a request, identifies it. */
static void drop_copies(Runs *runs) {
    AUTO_FREE size_t *next_copies = runs_link_identical_headers(runs);
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].header.request.count)
            for (size_t later = next_copies[i]; later; later = next_copies[later])
                drop_copied_launches(&runs->items[later], &runs->items[i]);
}

/* The field of the key that names the file behind the launch's digest of this kind. */
static const char **get_file_name_field(Result *result, const char *digest_kind) {
    return text_equals(digest_kind, "platform")  ? &result->key.fabric
           : text_equals(digest_kind, "options") ? &result->key.parameters
                                                 : &result->key.input;
}

/* The names under which successful results have more than one digest. */
static StringMap find_ambiguous_names(Runs *runs, const char *digest_kind) {
    StringMap ambiguous = {};
    AUTO(known_conditions_free) KnownConditions digests = {};
    EACH (run, runs)
        EACH (result, &run->results) {
            const char *digest = settings_get(&result->launch->digests, digest_kind);
            if (!*digest || result->error)
                continue;
            const char *name = *get_file_name_field(result, digest_kind);
            if (add_condition(&digests, name, (Setting){digest_kind, digest}))
                string_map_add(&ambiguous, name);
        }
    return ambiguous;
}

static void disambiguate_file_names(Runs *runs, const char *digest_kind) {
    AUTO(string_map_free) StringMap ambiguous = find_ambiguous_names(runs, digest_kind);
    EACH (run, runs) {
        EACH (result, &run->results) {
            const char **name = get_file_name_field(result, digest_kind),
                       *digest = settings_get(&result->launch->digests, digest_kind);
            if (!*digest || string_map_find(&ambiguous, *name) < 0)
                continue;
            AUTO_FREE char *marked = text_format("%s #%.6s", *name, digest);
            strings_addf(&run->notes, "different files go by the name %s, so this one is shown as %s", *name,
                         marked);
            *name = text_intern(marked);
        }
        strings_remove_duplicates(&run->notes);
    }
}

/* Runs with one label whose conditions agree. */
typedef struct RunGroup {
    const Run *first;
    KnownConditions conditions;
    const char *difference; /* from another group with its label, or nullptr */
    struct RunGroup *next;  /* with its label */
} RunGroup;

/* `own` is a group of one run, and `link` starts the list of groups with its label. Returns the run's group.
 */
static RunGroup *join_group(RunGroup **link, RunGroup *own) {
    EACH (launch, &own->first->launches)
        known_conditions_add(&own->conditions, launch);
    if (!own->conditions.values.count)
        return own;
    for (; *link; link = &(*link)->next) {
        const char *difference = find_first_difference(&(*link)->conditions, &own->conditions);
        if (!difference) {
            for (size_t i = 0; i < own->conditions.values.count; i++)
                add_condition(&(*link)->conditions, own->conditions.scopes.keys.items[i],
                              own->conditions.values.items[i]);
            return *link;
        }
        (*link)->difference = own->difference = difference;
    }
    *link = own;
    return own;
}

static void add_directory_label(Run *run, const RunGroup *group) {
    const char *given = run->header.label;
    AUTO_FREE char *directory = text_escape_invalid_utf8(group->first->path),
                   *text = text_format("%s%s%s", given, *given ? ", " : "", directory);
    const char *label = text_intern(text);
    EACH (result, &run->results)
        if (text_equals(result->key.label, given))
            result->key.label = label;
    strings_addf(&run->notes, "the runs differ in their %s, so this one is kept apart as “%s”",
                 group->difference, label);
}

static void separate_groups(Runs *runs) {
    AUTO_FREE RunGroup *groups = memory_allocate(runs->count + 1, sizeof *groups),
                       **group_by_run = memory_allocate(runs->count + 1, sizeof(RunGroup *)),
                       **list_by_label = memory_allocate(runs->count + 1, sizeof(RunGroup *));
    AUTO(string_map_free) StringMap labels = {};
    for (size_t i = 0; i < runs->count; i++) {
        groups[i].first = &runs->items[i];
        group_by_run[i] =
            join_group(&list_by_label[string_map_intern(&labels, runs->items[i].header.label)], &groups[i]);
    }
    for (size_t i = 0; i < runs->count; i++) {
        if (group_by_run[i]->difference)
            add_directory_label(&runs->items[i], group_by_run[i]);
        known_conditions_free(&groups[i].conditions);
    }
}

void runs_separate_incomparable(Runs *runs) {
    drop_copies(runs);
    separate_groups(runs);
    static const char *const DIGEST_KINDS[] = {"input", "program", "options", "platform", "credentials"};
    for (size_t i = 0; i < COUNT_OF(DIGEST_KINDS); i++)
        disambiguate_file_names(runs, DIGEST_KINDS[i]);
}

#include "harness/planning/plan.h"

#include "harness/util/output_path.h"
#include "harness/util/scope.h"

void plan_add_note(Plan *plan, const char *format, ...) {
    AUTO_FREE char *note = TEXT_FROM_ARGUMENTS(format);
    strings_add_unique(&plan->notes, note);
}

Status plan_intern_fabric(Plan *plan, const char *name, Fabric **fabric) {
    EACH (existing, &plan->fabrics)
        if (text_equals((*existing)->name, name) || text_equals((*existing)->requested_name, name)) {
            *fabric = *existing;
            return STATUS_OK;
        }
    *fabric = memory_allocate(1, sizeof **fabric);
    PUSH(&plan->fabrics, *fabric);
    return fabric_open(name, &plan->cluster, *fabric);
}

Status plan_intern_input(Plan *plan, Input candidate, Input **input) {
    AUTO(input_free) Input owned = candidate;
    EACH (existing, &plan->inputs)
        if ((*existing)->requested_bytes == owned.requested_bytes &&
            text_equals((*existing)->name, owned.name) && (*existing)->preset == owned.preset) {
            if (owned.path && !inputs_have_same_path(*existing, &owned))
                return FAILURE(STATUS_BAD_INPUT, "two inputs are both called %s; rename one", owned.name);
            *input = *existing;
            return STATUS_OK;
        }
    *input = memory_allocate(1, sizeof **input);
    **input = STEAL(owned);
    PUSH(&plan->inputs, *input);
    return STATUS_OK;
}

static bool has_same_points(const Job *a, const Job *b) {
    return a->manifest == b->manifest && a->input == b->input && a->fabric == b->fabric &&
           a->ranks == b->ranks && a->threads == b->threads && text_equals(a->parameters, b->parameters) &&
           a->sizes.count == b->sizes.count &&
           (!a->sizes.count ||
            memcmp(a->sizes.items, b->sizes.items, a->sizes.count * sizeof *a->sizes.items) == 0);
}

Status plan_add_job(Plan *plan, const Job *job) {
    EACH (existing, &plan->jobs)
        if (has_same_points(existing, job)) {
            if (!settings_are_equal(&existing->options, &job->options))
                return FAILURE(STATUS_BAD_INPUT, "two files are both recorded as %s; rename one",
                               job->parameters);
            if (job->launches > existing->launches)
                existing->launches = job->launches;
            return STATUS_OK;
        }
    PUSH(&plan->jobs, job_copy(job));
    return STATUS_OK;
}

/* A point may name its own input, and a user's program its own variant. */
static bool matches_key(const Job *job, const PointKey *key) {
    return text_equals(job->manifest->name, key->benchmark) &&
           (manifest_is_user_program(job->manifest) || text_equals(job->manifest->variant, key->variant)) &&
           (!*job->input->name || text_equals(job->input->name, key->input)) &&
           text_equals(job->parameters, key->parameters) && text_equals(job->fabric->name, key->fabric) &&
           job->ranks == key->ranks && job->threads == key->threads;
}

/* A null `size` matches any. */
static bool matches_any_key(const Job *job, const uint64_t *size, const PointKey *keys, size_t key_count) {
    for (size_t i = 0; i < key_count; i++)
        if (matches_key(job, &keys[i]) && (!size || *size == keys[i].bytes))
            return true;
    return false;
}

void plan_keep_points(Plan *plan, const PointKey *keys, size_t key_count) {
    size_t job_count = 0;
    EACH (job, &plan->jobs) {
        size_t size_count = 0;
        EACH (size, &job->sizes)
            if (matches_any_key(job, size, keys, key_count))
                job->sizes.items[size_count++] = *size;
        bool is_kept = job->sizes.count ? size_count > 0 : matches_any_key(job, nullptr, keys, key_count);
        job->sizes.count = size_count;
        if (is_kept)
            plan->jobs.items[job_count++] = *job;
        else
            job_free(job);
    }
    plan->jobs.count = job_count;
}

Status plan_check_output_path(const Plan *plan, const char *option, const char *output_path) {
    EACH (input, &plan->inputs)
        TRY(output_path_check(option, output_path, (*input)->path));
    EACH (fabric, &plan->fabrics)
        TRY(output_path_check(option, output_path, (*fabric)->platform));
    EACH (job, &plan->jobs) {
        AUTO(strings_free) Strings option_files = job_list_option_files(job);
        EACH (path, &option_files)
            TRY(output_path_check(option, output_path, *path));
    }
    return STATUS_OK;
}

PlanEntries plan_list_entries(const Plan *plan) {
    PlanEntries entries = {};
    EACH (job, &plan->jobs) {
        PlanEntry entry = {.identity = job_create_identity(job),
                           .launch_count = job->launches,
                           .generated_bytes = job->input->requested_bytes};
        EACH (size, &job->sizes)
            PUSH(&entry.sizes, *size);
        PUSH(&entries, entry);
    }
    return entries;
}

void plan_free(Plan *plan) {
    EACH (job, &plan->jobs)
        job_free(job);
    EACH (fabric, &plan->fabrics) {
        fabric_free(*fabric);
        free(*fabric);
    }
    EACH (input, &plan->inputs) {
        input_free(*input);
        free(*input);
    }
    EACH (program, &plan->programs) {
        manifest_free(*program);
        free(*program);
    }
    free(plan->jobs.items);
    free(plan->fabrics.items);
    free(plan->inputs.items);
    free(plan->programs.items);
    cluster_free(&plan->cluster);
    strings_free(&plan->suites);
    strings_free(&plan->notes);
    strings_free(&plan->request);
}

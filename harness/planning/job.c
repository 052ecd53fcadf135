#include "harness/planning/job.h"

#include "harness/storage/redaction.h"
#include "harness/util/digest.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

char *job_format_title(const Job *job) {
    AUTO(strings_free) Strings words = {};
    STRINGS_ADD(&words, job->manifest->name, job->manifest->variant);
    if (*job->input->name)
        strings_addf(&words, "(%s)", job->input->name);
    strings_addf(&words, "on %s, %d rank%s", job->fabric->name, job->ranks, job->ranks == 1 ? "" : "s");
    if (job->threads > 1)
        strings_addf(&words, "x %d threads", job->threads);
    return strings_join(&words, " ");
}

JobIdentity job_create_identity(const Job *job) {
    return (JobIdentity){.benchmark = job->manifest->name,
                         .variant = job->manifest->variant,
                         .time_name = job->manifest->time_name,
                         .input = job->input->name,
                         .parameters = job->parameters,
                         .fabric = text_intern(job->fabric->name),
                         .version = job->manifest->version,
                         .ranks = job->ranks,
                         .threads = job->threads,
                         .kind = job->manifest->kind,
                         .source = job->fabric->source,
                         .options = settings_copy(&job->options)};
}

LaunchRequest job_create_request(const Job *job) {
    const BenchmarkManifest *manifest = job->manifest;
    return (LaunchRequest){.ranks = job->ranks,
                           .threads = job->threads,
                           .is_kernel = manifest->kind == KIND_KERNEL,
                           .uses_mpi = manifest->uses_mpi,
                           .is_python = manifest->is_python,
                           .is_user_program = manifest_is_user_program(manifest),
                           .has_budget = job->budget > 0,
                           .times_computation = manifest->kind == KIND_KERNEL || manifest->has_parts};
}

Strings job_list_option_files(const Job *job) {
    Strings paths = {};
    EACH (parameter, &job->manifest->parameters) {
        const char *value = settings_get(&job->options, parameter->name);
        if (parameter->type == PARAMETER_FILE && *value)
            strings_add(&paths, value);
    }
    return paths;
}

Settings job_compute_digests(const Job *job) {
    Settings digests = {};
    const Strings *command = &job->manifest->command;
    if (command->count)
        settings_set(&digests, "program", digest_format(digest_hash_contents(command->items[0]).digest));
    const char *credentials_digest = redaction_compute_digest(command);
    if (credentials_digest)
        settings_set(&digests, "credentials", credentials_digest);
    if (job->input->path && !job->input->preset)
        settings_set(&digests, "input", digest_format(job->input->digest));
    if (job->fabric->platform) {
        /* The options that complete a platform change its times as its own settings do. */
        uint64_t digest =
            digest_hash_contents(job->fabric->platform).digest + job->fabric->platform_arguments.count;
        settings_set(&digests, "platform", digest_format(digest));
    }
    AUTO(strings_free) Strings option_files = job_list_option_files(job);
    uint64_t options_digest = 0;
    EACH (path, &option_files)
        options_digest += digest_hash_contents(*path).digest;
    if (options_digest)
        settings_set(&digests, "options", digest_format(options_digest));
    return digests;
}

Job job_copy(const Job *job) {
    Job copy = *job;
    copy.options = settings_copy(&job->options);
    copy.sizes = (Sizes){};
    EACH (size, &job->sizes)
        PUSH(&copy.sizes, *size);
    return copy;
}

void job_free(Job *job) {
    free(job->options.items);
    free(job->sizes.items);
}

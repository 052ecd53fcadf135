#include "harness/planning/user_program.h"

#include "harness/credentials/credentials.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/model/utf8.h"
#include "harness/planning/linkage.h"
#include "harness/protocol/preload.h"
#include "harness/storage/redaction.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

/* Rejects rank counts that the executable is known not to support. Without --ranks, a program that lacks MPI
 * becomes serial instead. */
static Status check_linkage(const Expansion *expansion, const char *name, BenchmarkManifest *manifest) {
    const char *ranks_text = arguments_get_value(expansion->arguments, "ranks");
    if (ranks_text) {
        AUTO_FREE Sizes rank_counts = {};
        TRY(parse_counts("--ranks", ranks_text, JOB_MAX_RANKS, &rank_counts));
        if (rank_counts.items[rank_counts.count - 1] == 1)
            return STATUS_OK;
    }
    ProgramLinkage linkage = linkage_inspect_program(manifest->command.items[0]);
    if (linkage.foreign_library)
        return FAILURE(STATUS_BAD_INPUT, MPI_MISMATCH_FORMAT, name, linkage.foreign_library,
                       mpi_get_implementation()->name);
    if (!linkage.lacks_mpi || arguments_get_value(expansion->arguments, "no-mpi-check"))
        return STATUS_OK;
    if (ranks_text)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s links no MPI library, so --ranks %s would time independent copies of a one-rank "
                       "job; give --ranks 1, with --threads for OpenMP",
                       name, ranks_text);
    manifest->is_serial = true;
    plan_add_note(expansion->plan, "%s links no MPI library, so it is measured on one rank only", name);
    return STATUS_OK;
}

static bool are_commands_equal(const Strings *a, const Strings *b) {
    bool are_equal = a->count == b->count;
    for (size_t i = 0; i < a->count && are_equal; i++)
        are_equal = text_equals(a->items[i], b->items[i]);
    return are_equal;
}

/* Two commands with the same redacted form would share their points. */
static Status check_distinct_command(const Plan *plan, const BenchmarkManifest *manifest) {
    EACH (job, &plan->jobs)
        if (text_equals(job->manifest->inputs, manifest->inputs) &&
            !are_commands_equal(&job->manifest->command, &manifest->command))
            return FAILURE(STATUS_BAD_INPUT,
                           "two commands are both recorded as %s; measure them in separate runs, or make "
                           "another argument differ",
                           manifest->inputs);
    return STATUS_OK;
}

Status user_program_add_jobs(const Expansion *expansion, const Strings *command) {
    const char *name = command->items[0];
    AUTO_FREE char *path = program_find(name);
    if (!path) {
        AUTO(strings_free) Strings redacted = credentials_redact_words(command, nullptr);
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is not a program that can be run; check its path and permissions",
                       redacted.items[0]);
    }
    BenchmarkManifest *manifest = memory_allocate(1, sizeof *manifest);
    PUSH(&expansion->plan->programs, manifest);
    *manifest = manifest_create("program", "init-to-finalize");
    manifest->kind = KIND_KERNEL;
    manifest->uses_threads = true;
    strings_add(&manifest->command, path);
    strings_add_all(&manifest->command, (const char *const *)command->items + 1);
    AUTO_FREE char *redacted_command = redaction_format_command(name, command);
    AUTO_FREE char *input_name = text_escape_invalid_utf8(redacted_command);
    manifest->inputs = text_intern(input_name);
    TRY(check_linkage(expansion, name, manifest));
    TRY(check_distinct_command(expansion->plan, manifest));
    return expansion_add_variant(expansion, manifest);
}

#include "harness/launchers/invocation.h"

#include "harness/credentials/credentials.h"
#include "harness/launchers/launch_directories.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/util/failure.h"
#include "harness/util/scope.h"

static constexpr int MAX_SUMMARY_BYTES = 1200;
static constexpr int MAX_REDACTED_BYTES = 64 << 10;

Status invocation_run(const Invocation *invocation, Process process, bool redirect_tmpdir,
                      ProcessResult *result) {
    AUTO(strings_free) Strings environment = {};
    strings_extend(&environment, &invocation->environment.all);
    AUTO_FREE Settings settings = environment_describe(&invocation->environment);
    AUTO(launch_directories_remove)
    LaunchDirectories directories = launch_directories_create(&settings, redirect_tmpdir, &environment);
    process.argv = invocation->command.items;
    process.environment = environment.items;
    return process_run(&process, result);
}

/* A program may print any credential that it was given, in its arguments or in its environment. */
static char *redact_output(const Invocation *invocation, const char *output) {
    AUTO(strings_free) Strings credentials = {};
    AUTO(strings_free) Strings command = credentials_redact_words(&invocation->command, &credentials);
    AUTO(strings_free) Strings file_settings = mpi_read_file_settings();
    credentials_collect_variables(&invocation->environment.all, &credentials);
    credentials_collect_variables(&file_settings, &credentials);
    AUTO_FREE char *prefix = text_format("%.*s", MAX_REDACTED_BYTES, output);
    return credentials_redact_output(prefix, &credentials);
}

static bool is_abort_notice(const char *line) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (environment_matches_prefix(line, mpi->abort_notices))
            return true;
    }
    return false;
}

char *invocation_summarize_output(const Invocation *invocation, const char *output, size_t tail_bytes) {
    /* Redacted first, because truncation could leave half of a credential. */
    AUTO_FREE char *redacted = redact_output(invocation, output);
    size_t length = strlen(redacted), offset = tail_bytes && length > tail_bytes ? length - tail_bytes : 0;
    AUTO(strings_free) Strings lines = strings_split(redacted + offset, "\n");
    AUTO(strings_free) Strings summary = {};
    size_t size = 0;
    bool in_notice = false;
    EACH (line, &lines) {
        in_notice |= is_abort_notice(*line);
        if (text_starts_with(*line, "-----")) {
            in_notice = false;
        } else if (!in_notice && size < MAX_SUMMARY_BYTES && !strings_contain(&summary, *line)) {
            strings_addf(&summary, "%.*s", MAX_SUMMARY_BYTES, *line);
            size += strlen(*line);
        }
    }
    return strings_join(&summary, " ");
}

Status invocation_parse_reported_error(const char *output) {
    const char *mark = strstr(output, FAILURE_PREFIX);
    if (!mark)
        return STATUS_OK;
    char *message;
    Status status = strtol(mark + strlen(FAILURE_PREFIX), &message, 10) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT
                                                                                            : STATUS_FAILED;
    message += *message == ' ';
    return FAILURE(status, "%.*s", (int)strcspn(message, "\n"), message);
}

char *invocation_format_command(const Invocation *invocation) {
    AUTO(strings_free) Strings words = {};
    strings_extend(&words, &invocation->environment.settings);
    strings_extend(&words, &invocation->command);
    AUTO(strings_free) Strings redacted = credentials_redact_words(&words, nullptr);
    AUTO(strings_free) Strings line = {};
    strings_add(&line, "env");
    EACH (word, &redacted) {
        AUTO_FREE char *quoted = text_quote_for_shell(*word);
        strings_add(&line, quoted);
    }
    return strings_join(&line, " ");
}

void invocation_free(Invocation *invocation) {
    strings_free(&invocation->command);
    environment_free(&invocation->environment);
    strings_free(&invocation->rank_settings);
}

#include "harness/storage/redaction.h"

#include "harness/credentials/credentials.h"
#include "harness/util/digest.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

/* Borrows the items from `start` up to `end`. */
static Strings slice_words(const Strings *words, size_t start, size_t end) {
    return (Strings){.items = start < end ? words->items + start : nullptr,
                     .count = start < end ? end - start : 0};
}

static char *join_arguments(const char *name, const Strings *command) {
    Strings arguments = slice_words(command, 1, command->count);
    AUTO_FREE char *joined = strings_join(&arguments, " ");
    return text_format("%s%s%s", name, arguments.count ? " " : "", joined);
}

char *redaction_format_command(const char *name, const Strings *command) {
    AUTO(strings_free) Strings redacted = credentials_redact_words(command, nullptr);
    return join_arguments(name, &redacted);
}

char *redaction_convert_input(const char *input, const Strings *command) {
    AUTO_FREE char *arguments = join_arguments("", command);
    if (!text_ends_with(input, arguments))
        return nullptr;
    AUTO_FREE char *name = text_format("%.*s", (int)(strlen(input) - strlen(arguments)), input);
    return redaction_format_command(name, command);
}

const char *redaction_compute_digest(const Strings *command) {
    AUTO(strings_free) Strings found = {};
    Strings redacted = credentials_redact_words(command, &found);
    strings_free(&redacted);
    return found.count ? digest_format(credentials_compute_digest(&found)) : nullptr;
}

const char *redaction_redact_text(const char *text, const Strings *known) {
    AUTO_FREE char *redacted = credentials_redact_output(text, known);
    return text_intern(redacted);
}

static void redact_slice(Strings *words, size_t start, size_t end, Strings *found) {
    Strings slice = slice_words(words, start, end);
    AUTO(strings_free) Strings redacted = credentials_redact_words(&slice, found);
    for (size_t i = 0; i < slice.count; i++) {
        free(slice.items[i]);
        slice.items[i] = STEAL(redacted.items[i]);
    }
}

/* The index after the first "--" from `start` on, or the count. */
static size_t find_command(const Strings *words, size_t start) {
    for (size_t i = start; i < words->count; i++)
        if (text_equals(words->items[i], "--"))
            return i + 1;
    return words->count;
}

static bool is_program(const JobIdentity *identity) {
    return text_equals(identity->benchmark, "program");
}

static void redact_input(JobIdentity *identity, const Strings *known) {
    if (!strstr(identity->input, REDACTED_MARKER))
        identity->input = redaction_redact_text(identity->input, known);
}

/* `command` is the program's, unredacted. */
static void redact_program(LaunchRecord *launch, const Strings *command, const Strings *known) {
    const char *digest = redaction_compute_digest(command);
    if (!digest)
        return;
    if (!settings_find(&launch->digests, "credentials"))
        settings_set(&launch->digests, "credentials", digest);
    AUTO_FREE char *input = redaction_convert_input(launch->identity.input, command);
    if (input)
        launch->identity.input = text_intern(input);
    else
        redact_input(&launch->identity, known);
}

/* Launches repeat their settings, and these are interned, so a thread skips those it has found clean. */
static void redact_settings(Settings *settings, Strings *found) {
    static thread_local Setting clean_settings[61];
    EACH (setting, settings) {
        Setting *cached = &clean_settings[(uintptr_t)setting->name % COUNT_OF(clean_settings)];
        if (cached->name == setting->name && cached->value == setting->value)
            continue;
        AUTO_FREE char *assignment = text_format("%s=%s", setting->name, setting->value),
                       *redacted = credentials_redact_setting(assignment, found);
        const char *separator = strchr(redacted, '=');
        if (text_equals(assignment, redacted))
            *cached = *setting;
        else
            setting->value = text_intern(separator ? separator + 1 : redacted);
    }
}

/* The texts that came from an imported file. They are interned, so a thread skips those it has found clean.
 */
static void redact_imported_texts(LaunchRecord *launch) {
    JobIdentity *identity = &launch->identity;
    const char **texts[] = {&identity->benchmark, &identity->variant, &identity->input,
                            &identity->fabric,    &launch->label,     &launch->tool};
    static thread_local const char *clean_texts[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i] != clean_texts[i]) {
            AUTO_FREE char *redacted = credentials_redact_field("", *texts[i]);
            clean_texts[i] = *texts[i] = text_intern(redacted);
        }
}

void redaction_redact_launch(LaunchRecord *launch, Strings *found) {
    Strings *words = &launch->command;
    AUTO(strings_free) Strings own = {}, program_command = {};
    size_t pin_index = 0;
    while (pin_index < words->count && !text_ends_with(words->items[pin_index], "/mpimeter/pin"))
        pin_index++;
    size_t program_index = find_command(words, pin_index < words->count ? pin_index : 0);
    for (size_t i = program_index; is_program(&launch->identity) && i < words->count; i++)
        strings_add(&program_command, words->items[i]);
    redact_slice(words, 0, program_index, &own);
    redact_slice(words, program_index, words->count, &own);
    redact_settings(&launch->settings, &own);
    if (*launch->file)
        redact_imported_texts(launch);
    if (own.count && program_command.count)
        redact_program(launch, &program_command, &own);
    EACH (measurement, &launch->measurements)
        if (*measurement->error)
            measurement->error = redaction_redact_text(measurement->error, &own);
    for (size_t i = 0; found && i < own.count; i++)
        strings_add_unique(found, own.items[i]);
}

void redaction_redact_run(RunHeader *header, LaunchRecords *launches, Strings *found) {
    AUTO(strings_free) Strings own = {};
    found = found ? found : &own;
    redact_slice(&header->command, find_command(&header->command, 0), header->command.count, found);
    redact_slice(&header->request, find_command(&header->request, 0), header->request.count, found);
    strings_remove_duplicates(found);
    for (size_t i = 0; launches && i < launches->count; i++)
        redaction_redact_launch(&launches->items[i], found);
    EACH (entry, &header->plan)
        if (found->count && is_program(&entry->identity))
            redact_input(&entry->identity, found);
}

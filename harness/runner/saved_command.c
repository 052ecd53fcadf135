#include "harness/runner/saved_command.h"

#include "harness/credentials/credentials.h"
#include "harness/credentials/user_key.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <fcntl.h>

/* The plaintext is NUL-terminated words. Padding hides their length. */
#define PATH_FORMAT "%s/command.encrypted"
static constexpr size_t PADDING_BYTES = 512;
static constexpr size_t MAX_FILE_BYTES = 16 << 20;

static Status write_encrypted_command(const char *run_path, const Strings *command) {
    AUTO_FREE Bytes plaintext = {};
    EACH (word, command)
        bytes_append(&plaintext, *word, strlen(*word) + 1);
    while (plaintext.count % PADDING_BYTES)
        PUSH(&plaintext, '\0');
    AUTO_FREE Bytes ciphertext = user_key_encrypt_bytes(plaintext.items, plaintext.count);
    AUTO_FREE char *path = text_format(PATH_FORMAT, run_path);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || !file_write_all(file, ciphertext.items, ciphertext.count) || fdatasync(file) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

Status saved_command_write(const char *run_path, const Strings *request) {
    AUTO(strings_free) Strings command = {}, found = {};
    for (size_t i = 0; i < request->count && !command.count; i++)
        if (text_equals(request->items[i], "--"))
            strings_add_all(&command, (const char *const *)request->items + i + 1);
    AUTO(strings_free) Strings redacted = credentials_redact_words(&command, &found);
    return found.count ? write_encrypted_command(run_path, &command) : STATUS_OK;
}

/* At most `word_count` words; none if the file cannot be read or decrypted. */
static Strings read_encrypted_command(const char *run_path, size_t word_count) {
    Strings command = {};
    AUTO_FREE char *path = text_format(PATH_FORMAT, run_path), *ciphertext = nullptr;
    size_t size;
    if (file_read(path, MAX_FILE_BYTES, &ciphertext, &size))
        return command;
    AUTO_FREE Bytes plaintext = user_key_decrypt_bytes(ciphertext, size);
    for (size_t offset = 0; offset < plaintext.count && command.count < word_count;
         offset += strlen(plaintext.items + offset) + 1)
        strings_add(&command, plaintext.items + offset);
    return command;
}

Status saved_command_restore(const char *run_path, Strings *command) {
    AUTO_FREE char *line = strings_join(command, " ");
    if (!strstr(line, REDACTED_MARKER))
        return STATUS_OK;
    AUTO(strings_free)
    Strings original = read_encrypted_command(run_path, command->count),
            redacted = credentials_redact_words(&original, nullptr);
    AUTO_FREE char *decrypted_line = strings_join(&redacted, " ");
    if (!text_equals(line, decrypted_line))
        return FAILURE(STATUS_BAD_INPUT,
                       "the credentials of %s cannot be decrypted with this user's key; give the command "
                       "again, with their values: mpimeter run --resume %s -- %s",
                       run_path, run_path, line);
    strings_free(command);
    *command = STEAL(original);
    return STATUS_OK;
}

void saved_command_remove(const char *run_path) {
    AUTO_FREE char *path = text_format(PATH_FORMAT, run_path);
    unlink(path);
}

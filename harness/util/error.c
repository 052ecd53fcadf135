#include "harness/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 8192 };
static thread_local char message[MESSAGE_BYTES];

static void format_message(const char *format, va_list arguments, const char *cause) {
    char text[MESSAGE_BYTES - 256];
    vsnprintf(text, sizeof text, format, arguments);
    snprintf(message, sizeof message, "%s%s%.200s", text, cause ? ": " : "", cause ? cause : "");
}

void error_set(const char *format, ...) {
    va_list arguments;
    VA_START(arguments, format);
    format_message(format, arguments, nullptr);
    va_end(arguments);
}

void error_set_errno(const char *format, ...) {
    const char *cause = strerror(errno);
    va_list arguments;
    VA_START(arguments, format);
    format_message(format, arguments, cause);
    va_end(arguments);
}

const char *error_get_message(void) {
    return message;
}

SavedError error_save(Status status) {
    return (SavedError){status, status ? strdup(message) : nullptr};
}

Status error_restore_first(SavedError *errors, size_t count) {
    Status status = STATUS_OK;
    for (SavedError *error = errors; error < errors + count; error++) {
        if (!status && error->status)
            status = FAILURE(error->status, "%s", error->message ? error->message : "out of memory");
        free(error->message);
        *error = (SavedError){};
    }
    return status;
}

void log_message(const char *format, ...) {
    char text[MESSAGE_BYTES];
    va_list arguments;
    VA_START(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "mpimeter: %s\n", text);
}

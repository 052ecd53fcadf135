/* Statuses and their messages. A function that fails returns a status and sets its thread's message. */
#pragma once

#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* clang 22's analyzer models this builtin, but not the one that C23's va_start expands to. */
#define VA_START(arguments, last) __builtin_va_start(arguments, last)

/* The values are the program's exit statuses. 1 and 3 are reserved for a gate's verdict. */
typedef enum {
    STATUS_OK = 0,
    STATUS_BAD_INPUT = 2,
    STATUS_FAILED = 4,
} Status;

/* Replaces the calling thread's message. The arguments may include error_get_message(). */
void error_set(const char *format, ...) PRINTF_LIKE(1);
/* The same, followed by ": " and the text of errno. */
void error_set_errno(const char *format, ...) PRINTF_LIKE(1);
/* The calling thread's latest message, or "". */
const char *error_get_message(void);

/* `return FAILURE(STATUS_BAD_INPUT, "...")`. A message names the file, the position and the fix. */
#define FAILURE(status, ...) (error_set(__VA_ARGS__), (status))
#define FAILURE_ERRNO(status, ...) (error_set_errno(__VA_ARGS__), (status))

/* A status with its message, in transit from the thread that failed to the thread that reports. */
typedef struct {
    Status status;
    char *message;
} SavedError;

/* Copies the calling thread's message, unless `status` is STATUS_OK. */
[[nodiscard]] SavedError error_save(Status status);
/* Returns the status of the first failure in `errors`, and makes its message the calling thread's. Frees and
 * zeroes all `count` entries. */
[[nodiscard]] Status error_restore_first(SavedError *errors, size_t count);

/* Returns early on failure. Resources must be held by AUTO variables (scope.h). */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        Status tried_ = (call);                                                                              \
        if (tried_ != STATUS_OK)                                                                             \
            return tried_;                                                                                   \
    } while (0)

/* Prints a line for the user on standard error. */
void log_message(const char *format, ...) PRINTF_LIKE(1);

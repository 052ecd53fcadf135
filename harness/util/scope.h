/* Releases a local variable when its scope ends, so that TRY can return early. Initialize it where it is
 * declared, and use STEAL to pass ownership on. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `AUTO(strings_free) Strings names = {};` calls the function with the variable's address. */
#define AUTO(function) [[gnu::cleanup(function)]]
/* For a pointer to allocated memory, and for a VECTOR whose items own nothing. */
#define AUTO_FREE AUTO(scope_free_memory)
#define AUTO_FCLOSE AUTO(scope_close_stream)
#define AUTO_CLOSE AUTO(scope_close_descriptor)

/* The variable's value. The variable is zeroed, so its cleanup does nothing. */
#define STEAL(variable)                                                                                      \
    ({                                                                                                       \
        typeof(variable) stolen_ = (variable);                                                               \
        (variable) = (typeof(variable)){};                                                                   \
        stolen_;                                                                                             \
    })

/* fopen, for an AUTO_FCLOSE variable. clang's analyzer does not model cleanup functions, and would report a
 * direct call as a leak. */
FILE *scope_open_stream(const char *path, const char *mode);

static inline void scope_free_memory(const void *variable) {
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

static inline void scope_close_stream(FILE *const *stream) {
    if (*stream)
        fclose(*stream);
}

static inline void scope_close_descriptor(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}

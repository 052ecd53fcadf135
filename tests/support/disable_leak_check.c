/* `make sanitize` links this into the workers: Open MPI leaks memory in components that it has unloaded by
 * the time of the report, so no suppression can name them. */
#include <sanitizer/lsan_interface.h>

int __lsan_is_turned_off(void) {
    return 1;
}

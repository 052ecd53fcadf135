#include "harness/util/failure.h"

#include "harness/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* O_APPEND is not atomic between NFS clients, so each process writes a file of its own, and the first link to
 * `path` wins. */
static bool publish_first_line(const char *path, const char *line, size_t size) {
    struct utsname system;
    uname(&system);
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.%s.%d", path, system.nodename, gettid()) >= PATH_MAX)
        return false;
    int file = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    bool written = file_write_all(file, line, size);
    /* rename serves file systems without hard links. */
    bool published = close(file) == 0 && written &&
                     (link(temporary, path) == 0 || errno == EEXIST || rename(temporary, path) == 0);
    unlink(temporary);
    return published;
}

bool failure_send(Status status) {
    char line[4000];
    int size = snprintf(line, sizeof line, FAILURE_PREFIX "%d %.3900s\n", status, error_get_message());
    for (int i = 1; i < size - 1; i++)
        if (line[i] == '\n' || line[i] == '\r')
            line[i] = ' ';
    fputs(line, stderr);
    const char *path = getenv(FAILURE_FILE_VARIABLE);
    return path && publish_first_line(path, line, (size_t)size);
}

/* Preloaded: sends SIGKILL to the process just before its call number KILL_AT_CALL among those that change a
 * directory or sync a file. With NO_FLOCK set, flock fails as on a file system without locks. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/types.h>

static void count_call(void) {
    static long call_count;
    const char *limit = getenv("KILL_AT_CALL");
    if (limit && ++call_count == strtol(limit, NULL, 10))
        raise(SIGKILL);
}

#define INTERPOSE(name, parameters, ...)                                                                     \
    int name parameters {                                                                                    \
        count_call();                                                                                        \
        return ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                                    \
    }

INTERPOSE(rename, (const char *source, const char *target), source, target)
INTERPOSE(mkdir, (const char *path, mode_t mode), path, mode)
INTERPOSE(unlink, (const char *path), path)
INTERPOSE(rmdir, (const char *path), path)

/* The page cache survives a kill, so the test need not wait for the disk. */
int fsync(int descriptor) {
    (void)descriptor;
    count_call();
    return 0;
}

int flock(int descriptor, int operation) {
    if (!getenv("NO_FLOCK"))
        return ((__typeof__(&flock))dlsym(RTLD_NEXT, "flock"))(descriptor, operation);
    errno = ENOLCK;
    return -1;
}

#include "harness/system/mpich_segments.h"

#include "harness/util/files.h"

#include <string.h>
#include <unistd.h>

void mpich_segments_unlink(void) {
    char *maps;
    if (file_read("/proc/self/maps", 64 << 20, &maps, nullptr))
        return;
    for (char *rest = maps; rest && (rest = strstr(rest, " /dev/shm/mpich_shm_"));)
        unlink(strsep(&rest, "\n") + 1);
    free(maps);
}

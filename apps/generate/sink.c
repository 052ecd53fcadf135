#include "apps/generate/sink.h"

#include "harness/util/files.h"
#include "harness/util/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

Status sink_open(const char *directory, const char *name, Sink *sink) {
    char *path = text_format("%s/%s", directory, name);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    free(path);
    if (descriptor < 0)
        return FAILURE_ERRNO(errno == EACCES || errno == EROFS ? STATUS_BAD_INPUT : STATUS_FAILED,
                             "cannot write %s", name);
    char *buffer = memory_reallocate(nullptr, SINK_BLOCK_BYTES + SINK_MAX_WRITE_BYTES, 1);
    *sink = (Sink){.at = buffer, .buffer = buffer, .descriptor = descriptor, .name = name};
    return STATUS_OK;
}

void sink_flush(Sink *sink) {
    size_t size = (size_t)(sink->at - sink->buffer);
    if (process_is_interrupted())
        sink->failure = EINTR;
    if (!sink->failure && !file_write_all(sink->descriptor, sink->buffer, size))
        sink->failure = errno;
    sink->flushed += size;
    sink->at = sink->buffer;
}

Status sink_close(Sink *sink) {
    sink_flush(sink);
    free(sink->buffer);
    if (close(sink->descriptor) != 0 && !sink->failure)
        sink->failure = errno;
    if (sink->failure == EINTR)
        return FAILURE(STATUS_FAILED, "interrupted");
    if (sink->failure)
        return FAILURE(STATUS_FAILED, "cannot write %s: %s", sink->name, strerror(sink->failure));
    return STATUS_OK;
}

char *write_decimal(char *out, int64_t value, int decimals) {
    char digits[24];
    int count = 0;
    for (uint64_t rest = (uint64_t)(value < 0 ? -value : value); rest || count <= decimals; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    *out = '-';
    out += value < 0;
    while (count) {
        if (count == decimals)
            *out++ = '.';
        *out++ = digits[--count];
    }
    return out;
}

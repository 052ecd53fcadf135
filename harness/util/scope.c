#include "harness/util/scope.h"

FILE *scope_open_stream(const char *path, const char *mode) {
    return fopen(path, mode);
}

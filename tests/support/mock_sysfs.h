/* A mock sysfs tree. The test creates `root` with mkdtemp(). */
#pragma once

#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

#include <libgen.h>

static char root[] = "/tmp/mpimeter-sysfs-XXXXXX";

static inline void write_attribute(const char *name, const char *text) {
    AUTO_FREE char *path = text_format("%s/%s", root, name);
    AUTO_FREE char *directory = text_copy(path);
    assert_ok(directory_create(dirname(directory)));
    AtomicFile file;
    assert_ok(file_begin(path, &file));
    fprintf(file.stream, "%s\n", text);
    assert_ok(file_commit(&file));
}

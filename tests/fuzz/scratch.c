#include "tests/fuzz/fuzz.h"

#include <string.h>

static char *root;

static void remove_root(void) {
    directory_remove(root);
}

static char *get_scratch_path(const char *name) {
    if (!root) {
        const char *parent = getenv("TMPDIR");
        root = text_format("%s/mpimeter-fuzz-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(root));
        atexit(remove_root);
    }
    return text_format("%s/%s", root, name);
}

char *scratch_create_directory(const char *name) {
    char *path = get_scratch_path(name);
    directory_remove(path);
    REQUIRE(directory_create(path) == STATUS_OK);
    return path;
}

char *scratch_write_file(const char *name, const void *data, size_t size) {
    char *path = get_scratch_path(name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && (!size || fwrite(data, 1, size, file) == size) && fclose(file) == 0);
    return path;
}

char *copy_to_string(const uint8_t *data, size_t size) {
    return memcpy(memory_allocate(size + 1, 1), data, size);
}

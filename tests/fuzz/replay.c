/* Runs a target on the files that are named, with any compiler. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *data;
        size_t size;
        REQUIRE(file_read(argv[i], SIZE_MAX, &data, &size) == STATUS_OK);
        fprintf(stderr, "replaying %s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
        free(data);
    }
    return 0;
}

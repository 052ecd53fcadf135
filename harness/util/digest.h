/* Checksums that distinguish files of one name. */
#pragma once

#include <stdint.h>

/* The XXH3 of a file. Fails with errno set. */
[[nodiscard]] bool digest_hash_file(const char *path, uint64_t *digest);

typedef struct {
    uint64_t bytes, digest;
} ContentDigest;

/* Of a file, or of the files below a directory with their names in it. Above 1 GiB the digest covers evenly
 * spaced blocks and the sizes. What cannot be read is left out, for its user to report. */
ContentDigest digest_hash_contents(const char *path);
/* As it is stored: 16 hexadecimal digits, interned. */
const char *digest_format(uint64_t digest);

#include "harness/util/digest.h"

#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

static constexpr size_t BLOCK_BYTES = 1 << 16;
static constexpr uint64_t MAX_BYTES_READ = 1 << 30;

/* Reads one block in every `stride`. */
static bool hash_blocks(const char *path, uint64_t stride, uint64_t *digest) {
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    char block[BLOCK_BYTES];
    ssize_t size;
    for (off_t at = 0; (size = pread(file, block, sizeof block, at)) > 0; at += (off_t)stride * size)
        XXH3_64bits_update(state, block, (size_t)size);
    *digest = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return size == 0;
}

bool digest_hash_file(const char *path, uint64_t *digest) {
    return hash_blocks(path, 1, digest);
}

/* A stride of 0 only adds up the sizes. The files' digests are summed, since directories have no order. */
static ContentDigest walk_files(const char *path, uint64_t stride) {
    ContentDigest contents = {};
    size_t root = strlen(path);
    FTS *walk =
        fts_open((char *[]){(char *)path, nullptr}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, nullptr);
    for (const FTSENT *entry; walk && !process_is_interrupted() && (entry = fts_read(walk));) {
        struct stat metadata;
        if (stat(entry->fts_path, &metadata) != 0 || !S_ISREG(metadata.st_mode))
            continue;
        contents.bytes += (uint64_t)metadata.st_size;
        const char *name = entry->fts_level ? entry->fts_path + root : "";
        name += strspn(name, "/");
        uint64_t digest;
        if (stride && hash_blocks(entry->fts_path, stride, &digest))
            contents.digest += XXH3_64bits_withSeed(name, strlen(name), digest + (uint64_t)metadata.st_size);
    }
    if (walk)
        fts_close(walk);
    return contents;
}

ContentDigest digest_hash_contents(const char *path) {
    return walk_files(path, 1 + walk_files(path, 0).bytes / MAX_BYTES_READ);
}

const char *digest_format(uint64_t digest) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, digest);
    return text_intern(text);
}

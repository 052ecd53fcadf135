/* The tree is read breadth-first. The ranks partition the directories of each level, or the entries of its
 * only directory. Paths are concatenated, as directory_read_range appends them. */
#include "apps/lib/text/listing.h"

#include "apps/lib/sort/radix_sort.h"
#include "apps/lib/text/directory_reader.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <sys/stat.h>

/* Packs a path's offset and size into the value of a SortItem. */
static uint64_t encode_path_location(size_t offset, size_t size) {
    return (uint64_t)offset << 16 | size;
}

static uint64_t get_path_key_piece(const void *paths, uint64_t location, size_t depth) {
    return sort_get_key_piece((const char *)paths + (location >> 16), location & UINT16_MAX, depth);
}

typedef struct {
    Bytes paths;
    SortItems files;
    VECTOR(size_t) directories; /* offsets in `paths` */
} Tree;

static void free_tree(Tree *tree) {
    free(tree->paths.items);
    free(tree->files.items);
    free(tree->directories.items);
}

static void add_paths(Tree *tree, const char *paths, size_t size) {
    size_t at = tree->paths.count;
    RESERVE_PAGES(&tree->paths, size + EXCHANGE_PADDING);
    bytes_append(&tree->paths, paths, size);
    for (size_t length; at < tree->paths.count; at += length + 1) {
        length = strlen(tree->paths.items + at);
        uint64_t location = encode_path_location(at, length);
        if (!length || tree->paths.items[at + length - 1] == '/')
            PUSH(&tree->directories, at);
        else
            PUSH(&tree->files, {get_path_key_piece(tree->paths.items, location, 0), location});
    }
}

/* Returns whether the ranks read the directory in parallel. False if it cannot be partitioned, or if the
 * ranges are not adjacent, as when each host has its own copy. */
static bool read_directory_in_parallel(MPI_Comm comm, DirectoryPath directory, Bytes *found) {
    size_t rank = (size_t)exchange_get_rank(comm), ranks = (size_t)exchange_get_size(comm);
    uint64_t *range_starts =
        exchange_gather_uint64(comm, directory_find_partition_start(directory, rank, ranks));
    uint64_t end = rank + 1 < ranks ? range_starts[rank + 1] : DIRECTORY_END;
    bool shared =
        ranks > 1 && range_starts[1] != DIRECTORY_END &&
        !exchange_agree_on_status(comm, directory_read_range(directory, range_starts[rank], end, found));
    free(range_starts);
    if (!shared)
        found->count = 0;
    return shared;
}

/* Lists the tree's directories from number `first` on. */
static Status list_level(MPI_Comm comm, const char *prefix, Tree *tree, size_t first) {
    size_t ranks = (size_t)exchange_get_size(comm), count = tree->directories.count - first;
    const size_t *directories = tree->directories.items + first;
    AUTO_FREE Bytes found = {};
    bool shared = count == 1 && read_directory_in_parallel(
                                    comm, (DirectoryPath){prefix, tree->paths.items + *directories}, &found);
    if (!shared) {
        Status status = STATUS_OK;
        for (size_t i = (size_t)exchange_get_rank(comm); i < count && !status; i += ranks)
            status = directory_read_range((DirectoryPath){prefix, tree->paths.items + directories[i]},
                                          DIRECTORY_START, DIRECTORY_END, &found);
        TRY(exchange_agree_on_status(comm, status));
    }
    if (count == 1 && !shared) {
        exchange_broadcast(comm, 0, &found.items, &found.count);
        add_paths(tree, found.items, found.count);
    } else {
        AUTO(receive_buffer_free)
        ReceiveBuffer all = exchange_gather_all(comm, (ByteView){found.items, found.count});
        add_paths(tree, all.data, all.starts[ranks]);
    }
    return STATUS_OK;
}

static Status check_input(const char *input, bool *is_directory) {
    struct stat metadata;
    if (stat(input, &metadata) != 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s, which every host must see", input);
    *is_directory = S_ISDIR(metadata.st_mode);
    if (!*is_directory && !S_ISREG(metadata.st_mode))
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is not a regular file or a directory; save the text to a file first", input);
    return STATUS_OK;
}

static void assign_document_names(Tree *tree, Corpus *corpus) {
    size_t count = corpus->count = tree->files.count;
    RESERVE(&tree->files, count);
    sort_long_keys(tree->files.items, tree->files.items + count, count, get_path_key_piece,
                   tree->paths.items);
    corpus->items = memory_allocate(count, sizeof *corpus->items);
    for (size_t i = 0; i < count; i++)
        corpus->items[i].name = tree->paths.items + (tree->files.items[i].value >> 16);
}

Status corpus_list_documents(MPI_Comm comm, const char *input, Corpus *corpus) {
    bool is_directory = false;
    TRY(exchange_agree_on_status(comm, check_input(input, &is_directory)));
    const char *name = is_directory ? "" : basename(input);
    corpus->prefix = text_format("%.*s%s", (int)(strlen(input) - strlen(name)), input,
                                 is_directory && !text_ends_with(input, "/") ? "/" : "");
    AUTO(free_tree) Tree tree = {};
    add_paths(&tree, name, strlen(name) + 1);
    for (size_t first = 0, next; first < (next = tree.directories.count); first = next)
        TRY(list_level(comm, corpus->prefix, &tree, first));
    if (!tree.files.count)
        return FAILURE(STATUS_BAD_INPUT, "%s holds no files; name a text file or a directory of them", input);
    assign_document_names(&tree, corpus);
    corpus->names = STEAL(tree.paths).items;
    return STATUS_OK;
}

#include "harness/util/output_path.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_inode(const char *path, const struct stat *expected) {
    struct stat actual;
    return stat(path, &actual) == 0 && actual.st_dev == expected->st_dev && actual.st_ino == expected->st_ino;
}

static bool has_ancestor(const char *resolved, const struct stat *ancestor) {
    char *path = text_copy(resolved);
    bool found = false;
    for (char *slash; !found && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        found = has_inode(*path ? path : "/", ancestor);
    }
    free(path);
    return found;
}

typedef struct {
    char *resolved;
    bool exists;
    struct stat metadata;
} OutputFile;

static bool is_link_to_output(const char *path, const OutputFile *output) {
    if (output->exists)
        return S_ISREG(output->metadata.st_mode) && has_inode(path, &output->metadata);
    char *target = path_resolve_links(path);
    bool equal = text_equals(target, output->resolved);
    free(target);
    return equal;
}

/* The path of a link to `output` below `directory`, or nullptr. Links to directories are not followed, as no
 * reader follows them. The entry types from readdir() save a stat() for each file of a large corpus. */
static char *find_link_to_output(const char *directory, const OutputFile *output) {
    DIR *stream = opendir(directory);
    if (!stream)
        return nullptr;
    bool has_hard_links =
        output->exists && S_ISREG(output->metadata.st_mode) && output->metadata.st_nlink > 1;
    char *found = nullptr;
    for (const struct dirent *entry; !found && (entry = readdir(stream));) {
        unsigned char type = entry->d_type;
        if ((type == DT_REG && !has_hard_links) || text_equals(entry->d_name, ".") ||
            text_equals(entry->d_name, ".."))
            continue;
        char *path = path_join(directory, entry->d_name);
        struct stat metadata;
        if (type == DT_UNKNOWN && lstat(path, &metadata) == 0)
            type = IFTODT(metadata.st_mode);
        if (type == DT_DIR)
            found = find_link_to_output(path, output);
        else if (is_link_to_output(path, output))
            found = text_copy(path);
        free(path);
    }
    closedir(stream);
    return found;
}

static bool is_file_or_directory(const struct stat *metadata) {
    return S_ISREG(metadata->st_mode) || S_ISDIR(metadata->st_mode);
}

static Status check_links(const char *option, const char *output, const char *input, const OutputFile *file) {
    AUTO_FREE char *link = find_link_to_output(input, file);
    if (!link)
        return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT,
                   "%s %s would be read as part of the input, through the link %s; name another path", option,
                   output, link);
}

Status output_path_check(const char *option, const char *output, const char *input) {
    struct stat input_metadata, metadata;
    if (!output || !input || stat(input, &input_metadata) != 0 || !is_file_or_directory(&input_metadata) ||
        (stat(output, &metadata) == 0 && !is_file_or_directory(&metadata)))
        return STATUS_OK;
    AUTO_FREE char *resolved = path_resolve_links(output);
    OutputFile file = {.resolved = resolved};
    file.exists = stat(resolved, &file.metadata) == 0;
    if (has_inode(resolved, &input_metadata))
        return FAILURE(STATUS_BAD_INPUT, "%s %s is the input itself (%s); name another path", option, output,
                       input);
    if (!S_ISDIR(input_metadata.st_mode))
        return STATUS_OK;
    if (has_ancestor(resolved, &input_metadata))
        return FAILURE(STATUS_BAD_INPUT,
                       "%s %s would be read as part of the input %s; name a path outside it", option, output,
                       input);
    return check_links(option, output, input, &file);
}

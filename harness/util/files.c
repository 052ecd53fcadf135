#include "harness/util/files.h"

#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <iconv.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool directory_exists(const char *path) {
    struct stat metadata;
    return stat(path, &metadata) == 0 && S_ISDIR(metadata.st_mode);
}

bool file_is_pipe(const char *path) {
    struct stat metadata;
    return stat(path, &metadata) == 0 && (S_ISFIFO(metadata.st_mode) || S_ISSOCK(metadata.st_mode));
}

Status file_read(const char *path, size_t limit, char **data, size_t *size) {
    AUTO_FCLOSE FILE *stream = scope_open_stream(path, "rbe");
    if (!stream)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s", path);
    struct stat metadata;
    bool too_large = fstat(fileno(stream), &metadata) == 0 && (size_t)metadata.st_size > limit;
    AUTO_FREE Bytes bytes = {};
    RESERVE(&bytes, 4096);
    while (!too_large && !feof(stream) && !ferror(stream)) {
        RESERVE(&bytes, 4096);
        bytes.count += fread(bytes.items + bytes.count, 1, bytes.capacity - bytes.count, stream);
        too_large = bytes.count > limit;
    }
    if (too_large)
        return FAILURE(STATUS_BAD_INPUT, "%s is larger than the limit of %s", path, format_bytes(limit).text);
    if (ferror(stream))
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s", path);
    if (size)
        *size = bytes.count;
    PUSH(&bytes, '\0');
    *data = STEAL(bytes.items);
    return STATUS_OK;
}

static Status decode_to_utf8(const char *path, const char *encoding, const char *option, const char *data,
                             size_t size, Bytes *utf8) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAILURE(STATUS_BAD_INPUT, "%s %s is unknown; `iconv -l` lists the names", option, encoding);
    char *in = (char *)data;
    size_t left = size;
    bool valid = true;
    while (left && valid) {
        RESERVE(utf8, left + 16);
        char *out = utf8->items + utf8->count;
        size_t capacity = utf8->capacity - utf8->count;
        valid = iconv(converter, &in, &left, &out, &capacity) != (size_t)-1 || errno == E2BIG;
        utf8->count = (size_t)(out - utf8->items);
    }
    iconv_close(converter);
    if (!valid)
        return FAILURE(STATUS_BAD_INPUT, "%s is not %s at byte offset %zu; %s %s", path, encoding,
                       size - left, option ? "name its encoding with" : "save it as",
                       option ? option : encoding);
    return STATUS_OK;
}

Status text_decode(const char *path, const char *encoding, const char *data, size_t size, Bytes *utf8) {
    return decode_to_utf8(path, encoding, "--encoding", data, size, utf8);
}

Status file_read_text(const char *path, const char *encoding, const char *option, size_t limit, char **text) {
    AUTO_FREE char *data = nullptr;
    size_t size;
    TRY(file_read(path, limit, &data, &size));
    AUTO_FREE Bytes utf8 = {};
    RESERVE(&utf8, size + 1);
    TRY(decode_to_utf8(path, encoding ? encoding : "UTF-8", option, data, size, &utf8));
    if (memchr(utf8.items, '\0', utf8.count))
        return FAILURE(STATUS_BAD_INPUT, "%s holds NUL bytes, so it is not UTF-8 text; %s%s", path,
                       option ? "if it is UTF-16, name its encoding with " : "save it as that",
                       option ? option : "");
    PUSH(&utf8, '\0');
    char *out = *text = STEAL(utf8.items);
    for (const char *in = out + (text_starts_with(out, "\xEF\xBB\xBF") ? 3 : 0); *in; in++)
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    *out = '\0';
    text_strip_formatting(*text);
    return STATUS_OK;
}

bool file_write_all(int descriptor, const void *data, size_t size) {
    for (const char *rest = data; size;) {
        ssize_t written = write(descriptor, rest, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            rest += written;
            size -= (size_t)written;
        }
    }
    return true;
}

FILE *file_open_unnamed(const char *directory) {
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return descriptor >= 0 ? fdopen(descriptor, "w+") : tmpfile();
}

int file_create_temporary(const char *temporary, const char *target) {
    unlink(temporary); /* a stale one would keep its own mode */
    return open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_exists(target) ? 0600 : 0666);
}

/* With an ACL, the mode's group bits are its mask, so the mode alone could grant the group more. */
static bool copy_access_acl(const char *model, const char *path) {
    static const char ATTRIBUTE[] = "system.posix_acl_access";
    char *acl = memory_reallocate(nullptr, XATTR_SIZE_MAX, 1);
    ssize_t size = getxattr(model, ATTRIBUTE, acl, XATTR_SIZE_MAX);
    if (size <= 0)
        removexattr(path, ATTRIBUTE); /* inherited from the directory */
    bool copied = size <= 0 || setxattr(path, ATTRIBUTE, acl, (size_t)size, 0) == 0;
    free(acl);
    return copied;
}

bool file_copy_permissions(const char *model, const char *path) {
    struct stat expected, actual;
    if (stat(model, &expected) != 0 || !S_ISREG(expected.st_mode))
        return true;
    if (stat(path, &actual) != 0)
        return false;
    bool has_group = chown(path, expected.st_uid, expected.st_gid) == 0 || actual.st_gid == expected.st_gid ||
                     chown(path, (uid_t)-1, expected.st_gid) == 0;
    mode_t mode = expected.st_mode & ACCESSPERMS;
    /* Another group gets no more than everyone has. */
    if (!has_group || !copy_access_acl(model, path))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* File systems without modes, such as FAT, refuse the call. */
    return chmod(path, mode) == 0 || errno == EPERM || errno == ENOTSUP || errno == ENOSYS;
}

bool file_replace(const char *temporary, const char *target) {
    return file_copy_permissions(target, temporary) && rename(temporary, target) == 0;
}

Status file_begin(const char *path, AtomicFile *file) {
    struct stat metadata;
    bool is_special = stat(path, &metadata) == 0 && !S_ISREG(metadata.st_mode);
    bool is_link = !is_special && lstat(path, &metadata) == 0 && S_ISLNK(metadata.st_mode);
    char *target = is_link ? path_resolve_links(path) : text_copy(path);
    char *temporary = is_special ? nullptr : text_format("%s.%d.part", target, getpid());
    int descriptor = temporary ? file_create_temporary(temporary, target) : open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set_errno("cannot write %s", path);
        free(temporary);
        free(target);
        return STATUS_BAD_INPUT;
    }
    FILE *stream = fdopen(descriptor, "w");
    if (!stream)
        memory_fail_allocation(BUFSIZ);
    *file = (AtomicFile){stream, target, temporary};
    return STATUS_OK;
}

Status file_commit(AtomicFile *file) {
    bool damaged = ferror(file->stream);
    Status status = STATUS_OK;
    if (fclose(file->stream) != 0 || damaged ||
        (file->temporary && !file_replace(file->temporary, file->path))) {
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", file->path);
        if (file->temporary)
            unlink(file->temporary);
    }
    free(file->path);
    free(file->temporary);
    return status;
}

Status directory_create(const char *path) {
    char *parent = text_copy(path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(parent, 0777); /* a failure shows in the last mkdir */
        *slash = '/';
    }
    free(parent);
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && directory_exists(path)))
        return FAILURE_ERRNO(errno == ENOSPC ? STATUS_FAILED : STATUS_BAD_INPUT,
                             "cannot create the directory %s", path);
    return STATUS_OK;
}

Strings directory_list(const char *path) {
    Strings names = {};
    DIR *directory = opendir(path);
    if (!directory)
        return names;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!text_equals(entry->d_name, ".") && !text_equals(entry->d_name, ".."))
            strings_add(&names, entry->d_name);
    closedir(directory);
    strings_sort(&names);
    return names;
}

static int remove_entry(const char *path, const struct stat *metadata, int type, struct FTW *position) {
    (void)metadata, (void)type, (void)position;
    remove(path);
    return 0;
}

void directory_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *path_join(const char *directory, const char *name) {
    return text_format("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *path_make_absolute(const char *path) {
    char working_directory[PATH_MAX];
    return *path == '/' || !getcwd(working_directory, sizeof working_directory)
               ? text_copy(path)
               : text_format("%s/%s", working_directory, path);
}

/* The kernel's limit, after which it reports ELOOP. */
static constexpr int MAX_SYMLINK_COUNT = 40;

/* In the result, as in `directory`, the root is "". Frees `directory`. */
static char *resolve_components(char *directory, const char *path, int *symlink_count) {
    if (*path == '/')
        *directory = '\0';
    char *components = text_copy(path), *position;
    for (const char *name = strtok_r(components, "/", &position); name;
         name = strtok_r(nullptr, "/", &position)) {
        if (text_equals(name, "..") && *directory)
            *strrchr(directory, '/') = '\0';
        if (text_equals(name, "..") || text_equals(name, "."))
            continue;
        char *child = text_format("%s/%s", directory, name), target[PATH_MAX] = "";
        if (readlink(child, target, sizeof target - 1) > 0 && ++*symlink_count <= MAX_SYMLINK_COUNT) {
            free(child);
            directory = resolve_components(directory, target, symlink_count);
        } else {
            free(directory);
            directory = child;
        }
    }
    free(components);
    return directory;
}

char *path_resolve_links(const char *path) {
    char *absolute = path_make_absolute(path),
         *resolved = resolve_components(text_copy(""), absolute, &(int){});
    free(absolute);
    if (*resolved)
        return resolved;
    free(resolved);
    return text_copy("/");
}

char *path_resolve_installed(const char *relative) {
    /* Unlike realpath, this still gives the directory after an upgrade has replaced the running program. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        strcpy(program, ".");
    return text_format("%s/%s", dirname(dirname(program)), relative);
}

/* Whole files and directories. */
#pragma once

#include "harness/util/text.h"

#include <stdio.h>

bool file_exists(const char *path);
bool directory_exists(const char *path);
bool file_is_pipe(const char *path);
/* The file's bytes and a NUL after them; refuses more than `limit` bytes. `size` may be nullptr. */
[[nodiscard]] Status file_read(const char *path, size_t limit, char **data, size_t *size);
/* A file that a person saved or pasted, as UTF-8 with LF line ends, plain spaces, no colour codes and no
 * byte-order mark. `encoding` goes to iconv; nullptr means UTF-8. `option` is the flag that sets it, or
 * nullptr. */
[[nodiscard]] Status file_read_text(const char *path, const char *encoding, const char *option, size_t limit,
                                    char **text);
/* Appends `data`, which is in `encoding`, to `utf8`. `path` names it in a failure's message. */
[[nodiscard]] Status text_decode(const char *path, const char *encoding, const char *data, size_t size,
                                 Bytes *utf8);
/* Writes all of `data`, or fails with errno set. */
[[nodiscard]] bool file_write_all(int descriptor, const void *data, size_t size);

/* A new file without a name in `directory`, or in /tmp where O_TMPFILE is unsupported, as on NFS. Returns
 * nullptr with errno set on failure. */
FILE *file_open_unnamed(const char *directory);
/* Creates or replaces `temporary`, which file_replace will rename to `target`. It is private if `target`
 * exists, and else has a new file's mode. Returns a descriptor for writing, or -1 with errno set. */
[[nodiscard]] int file_create_temporary(const char *temporary, const char *target);
/* Gives `path` the mode and access ACL of the regular file `model`, if there is one, and its owner and group
 * where that is allowed. Fails with errno set. */
[[nodiscard]] bool file_copy_permissions(const char *model, const char *path);
/* Renames `temporary` to `target`, keeping the permissions of an existing `target`. Fails with errno set. */
[[nodiscard]] bool file_replace(const char *temporary, const char *target);

/* A file that appears under its name only once it is whole. It keeps the permissions of the file that it
 * replaces, and a symbolic link is followed. A device or a pipe is written directly. */
typedef struct {
    FILE *stream;
    char *path, *temporary; /* `temporary` is nullptr for a device or a pipe */
} AtomicFile;

[[nodiscard]] Status file_begin(const char *path, AtomicFile *file);
/* Closes and renames it. After a failure nothing is left behind. */
[[nodiscard]] Status file_commit(AtomicFile *file);

/* Creates the directory and any missing parents. */
[[nodiscard]] Status directory_create(const char *path);
/* The names in a directory, sorted, without "." and "..". Empty if it cannot be read. */
Strings directory_list(const char *path);
/* Removes a directory and its contents, without following links. */
void directory_remove(const char *path);
char *path_join(const char *directory, const char *name) NEVER_NULL;
/* An absolute form of `path`, which need not exist. */
char *path_make_absolute(const char *path) NEVER_NULL;
/* The absolute path of the file that writing to `path` would reach. Like realpath(), but any trailing
 * components may be missing, and a dangling symbolic link is followed. */
char *path_resolve_links(const char *path) NEVER_NULL;
/* A file below the running program's prefix, such as "share/mpimeter/plots". */
char *path_resolve_installed(const char *relative) NEVER_NULL;

/* The file system that a kernel writes its output to. */
#pragma once

/* The type, such as "ext4" or "nfs4", of the mount that holds the absolute, resolved `path`, according to a
 * table in the format of /proc/self/mounts. Returns a new string, or nullptr if the type is unknown. */
char *filesystem_find_type(const char *mount_table, const char *path);
/* From rank 0: sends the launch's `filesystem`, unless `output_path` is "" or the type is unknown. */
void filesystem_send_type(const char *records_path, const char *output_path);

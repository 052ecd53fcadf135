/* A killed launcher leaks its session directory and its ranks' shared-memory segments. So on the driver's
 * host each launch keeps them in private directories, which the driver removes. On the other hosts the
 * launcher's daemons outlive it and remove their own. */
#pragma once

#include "harness/model/settings.h"
#include "harness/util/text.h"

/* A path is nullptr if the launch uses the library's default. */
typedef struct {
    char *temporary, *segments;
} LaunchDirectories;

/* Adds the variables that name the directories to `environment`, except where the launch's MPI `settings`
 * select a directory. With `redirect_tmpdir`, the ranks' TMPDIR is the temporary one. */
LaunchDirectories launch_directories_create(const Settings *settings, bool redirect_tmpdir,
                                            Strings *environment);
void launch_directories_remove(LaunchDirectories *directories);

/* In a rank, before MPI_Init: points its environment at the directories, if they exist on its host. */
void launch_directories_apply_to_rank(void);
/* For a process whose session directory is set another way: Open MPI rejects both settings at once. */
void launch_directories_unset_session(void);

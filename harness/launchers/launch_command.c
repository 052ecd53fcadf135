#include "harness/launchers/launch_command.h"

#include "harness/credentials/credentials.h"
#include "harness/launchers/launcher.h"
#include "harness/launchers/scheduler.h"
#include "harness/protocol/preload.h"
#include "harness/system/adapters.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

void launch_command_add_launcher(const Cluster *cluster, const RankPlacement *placement, int ranks,
                                 Invocation *invocation) {
    invocation->host_count = placement->count;
    const Scheduler *scheduler = scheduler_detect();
    if (scheduler && scheduler->launch_setting)
        environment_put(&invocation->environment, scheduler->launch_setting);
    cluster->launcher->add_command(cluster, placement, ranks, invocation);
}

/* Every user of a host can read a command line, so a credential is passed in the environment. */
static void forward_setting(const char *setting, Invocation *invocation) {
    AUTO_FREE char *redacted = credentials_redact_setting(setting, nullptr);
    AUTO_FREE char *renamed = text_format(FORWARDED_PREFIX "%s", setting);
    if (text_equals(setting, redacted))
        strings_add(&invocation->command, setting);
    else
        environment_put(&invocation->environment, renamed);
}

void launch_command_add_pin(int threads, const char *mode, Invocation *invocation) {
    Strings *command = &invocation->command;
    AUTO_FREE char *pin = path_resolve_installed("libexec/mpimeter/pin");
    strings_add(command, pin);
    strings_addf(command, "%d", threads);
    strings_add(command, mode);
    /* mpirun forwards only the MPI implementation's own variables. */
    EACH (setting, &invocation->environment.settings)
        if (environment_matches_prefix(*setting, transport_library_prefixes))
            forward_setting(*setting, invocation);
    if (adapters_get_sysfs_override())
        strings_addf(command, "MPIMETER_SYSFS=%s", adapters_get_sysfs_override());
    strings_extend(command, &invocation->rank_settings);
    strings_add(command, "--");
}

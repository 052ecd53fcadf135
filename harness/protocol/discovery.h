/* The output of host discovery: each rank prints a line for its host, and then one for each adapter. */
#pragma once

#include "harness/model/host_info.h"

/* The lines for `host`, without line feeds. */
Strings discovery_format_lines(int rank, const HostInfo *host);
/* One host for each rank below `host_count`; its name is "" if `output` lacks its line. Skips other text. */
HostInfos discovery_parse_output(const char *output, size_t host_count);

/* Slurm's environment, for its scheduler and for srun. */
#pragma once

#include <stddef.h>

bool slurm_is_in_allocation(void);
/* The number for node `index` in a list such as "72(x2),36"; 0 if there is none. `list` may be nullptr. */
int slurm_get_node_value(const char *list, size_t index);

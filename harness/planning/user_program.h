/* Plans a user's program as a kernel. */
#pragma once

#include "harness/planning/expansion.h"

/* `command` is the program and its arguments. */
[[nodiscard]] Status user_program_add_jobs(const Expansion *expansion, const Strings *command);

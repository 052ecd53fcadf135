/* Ping-pong's hooks, which `links` also uses. The state is a Pair. */
#pragma once

#include "harness/message.h"

Status pingpong_setup_pair(Trial *trial);
Status pingpong_run_round_trips(Trial *trial, uint64_t repetitions);

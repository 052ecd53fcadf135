/* The functions of libprobe.so that docs/adding-a-benchmark.md offers to workers in other languages. */
#pragma once

/* Collective over MPI_COMM_WORLD: checks the world size, sends the placement, and starts reading counters. */
void mpimeter_send_placement(const char *records_path, int expected_ranks);
/* Sends the message and calls MPI_Abort on MPI_COMM_WORLD. */
[[noreturn]] void mpimeter_fail(int status, const char *message);

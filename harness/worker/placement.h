/* The hosts and cores that the ranks run on. */
#pragma once

/* Collective over MPI_COMM_WORLD: aborts the launch unless it has `expected_ranks` ranks. */
void placement_check_world_size(int expected_ranks);
/* Collective over MPI_COMM_WORLD: sends the record with the MPI version, the hosts and each rank's cores. */
void placement_send_record(const char *records_path);
/* The same record for a single process that does not initialize MPI. */
void placement_send_serial_record(const char *records_path);

#include "apps/lib/collectives/sparse_exchange.h"

#include "harness/meter.h"

ReceiveBuffer neighborhood_shuffle(const Neighborhood *neighborhood, const ByteView *to_rank) {
    MPI_Comm comm = neighborhood->comm;
    uint64_t *sizes = memory_allocate((size_t)exchange_get_size(comm), sizeof *sizes);
    static_assert(sizeof to_rank->size == sizeof *sizes, "sizes are sent without conversion");
    Transfers transfers = {};
    Activity before = meter_activity(ACTIVITY_COMMUNICATION);
    EACH (rank, &neighborhood->ranks) {
        transfers_receive(&transfers, comm, *rank, &sizes[*rank], sizeof *sizes);
        transfers_send(&transfers, comm, *rank, (ByteView){&to_rank[*rank].size, sizeof *sizes});
    }
    transfers_finish(&transfers);
    ReceiveBuffer received = receive_buffer_create(sizes, exchange_get_size(comm));
    EACH (rank, &neighborhood->ranks) {
        transfers_receive(&transfers, comm, *rank, received.data + received.starts[*rank], sizes[*rank]);
        transfers_send(&transfers, comm, *rank, to_rank[*rank]);
    }
    transfers_finish(&transfers);
    meter_activity(before);
    free(sizes);
    return received;
}

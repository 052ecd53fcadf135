#include "apps/lib/io/file_layout.h"

#include "apps/lib/sort/radix_sort.h"

/* Describes a piece to all ranks. */
typedef struct {
    uint64_t section, size, host_id;
    uint32_t rank, piece_index;
} Extent;

/* Returns a new array of all ranks' extents, in file order. */
static Extent *gather_extents(MPI_Comm comm, const Piece *pieces, size_t piece_count, size_t *extent_count) {
    Extent *local = memory_allocate(piece_count, sizeof *local);
    uint64_t host_id = exchange_get_host_id();
    uint32_t rank = (uint32_t)exchange_get_rank(comm);
    for (size_t i = 0; i < piece_count; i++)
        local[i] = (Extent){pieces[i].section, pieces[i].text.count, host_id, rank, (uint32_t)i};
    ReceiveBuffer gathered = exchange_gather_all(comm, (ByteView){local, piece_count * sizeof *local});
    const Extent *by_rank = (const Extent *)gathered.data;
    size_t count = gathered.starts[exchange_get_size(comm)] / sizeof *by_rank;
    SortItem *order = memory_allocate(2 * count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (SortItem){by_rank[i].section, i};
    sort_items(order, order + count, count);
    Extent *sorted = memory_allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = by_rank[order[i].value];
    free(order);
    receive_buffer_free(&gathered);
    free(local);
    *extent_count = count;
    return sorted;
}

/* How many leading bytes of `extent`, at `offset`, lie in a block that belongs to another host. `owner` is
 * the last extent that keeps any bytes. */
static size_t count_foreign_bytes(const Extent *extent, uint64_t offset, const Extent *owner) {
    uint64_t to_boundary = extent->host_id == owner->host_id ? 0 : -offset % FILE_BLOCK_BYTES;
    return extent->size < to_boundary ? extent->size : to_boundary;
}

static void receive_into_tail(Transfers *transfers, MPI_Comm comm, int source, size_t size, Bytes *tail) {
    /* Allocated once, since pending receives point into it. */
    if (!tail->items)
        RESERVE(tail, FILE_BLOCK_BYTES);
    transfers_receive(transfers, comm, source, tail->items + tail->count, size);
    tail->count += size;
}

FileLayout file_layout_create(MPI_Comm comm, const Piece *pieces, size_t piece_count) {
    FileLayout layout = {memory_allocate(piece_count, sizeof(FileRange)), piece_count, 0};
    size_t extent_count;
    Extent *extents = gather_extents(comm, pieces, piece_count, &extent_count);
    uint32_t rank = (uint32_t)exchange_get_rank(comm);
    Transfers transfers = {};
    for (const Extent *extent = extents, *owner = extents; extent < extents + extent_count; extent++) {
        size_t foreign_size = count_foreign_bytes(extent, layout.file_size, owner);
        if (extent->rank == rank) {
            const char *text = extent->size ? pieces[extent->piece_index].text.items : "";
            if (foreign_size)
                transfers_send(&transfers, comm, (int)owner->rank, (ByteView){text, foreign_size});
            layout.items[extent->piece_index] = (FileRange){
                .offset = layout.file_size + foreign_size,
                .body = {text + foreign_size, extent->size - foreign_size},
            };
        } else if (owner->rank == rank && foreign_size) {
            receive_into_tail(&transfers, comm, (int)extent->rank, foreign_size,
                              &layout.items[owner->piece_index].tail);
        }
        if (extent->size > foreign_size)
            owner = extent;
        layout.file_size += extent->size;
    }
    transfers_finish(&transfers);
    free(extents);
    return layout;
}

void file_layout_free(FileLayout *layout) {
    EACH (range, layout)
        free(range->tail.items);
    free(layout->items);
}

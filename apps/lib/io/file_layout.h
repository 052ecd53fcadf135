/* Decides which rank writes which bytes of a shared file.
 *
 * An NFS client writes back whole pages, and pads them with zeros or stale cached data. So no block of
 * FILE_BLOCK_BYTES is written from two hosts: its bytes are first sent to the host that has its first byte.
 */
#pragma once

#include "apps/lib/collectives/exchange.h"
#include "harness/util/memory.h"

/* The largest page size of Linux on x86, Arm and POWER. */
constexpr uint64_t FILE_BLOCK_BYTES = 64 << 10;

/* Part of a file's contents. Sections follow each other by number, and the pieces of one section by rank. */
typedef struct {
    uint64_t section;
    Bytes text;
} Piece;

/* Contiguous bytes that one rank writes at `offset`: `body`, then `tail`. */
typedef struct {
    uint64_t offset;
    ByteView body; /* points into the piece's text, after the bytes that were sent to another host */
    Bytes tail;    /* received from other hosts; always empty if all ranks share one host */
} FileRange;

typedef struct {
    FileRange *items; /* one for each piece */
    size_t count;
    uint64_t file_size;
} FileLayout;

/* Collective. The ranges are in the same file order as their pieces, which must outlive the layout. */
FileLayout file_layout_create(MPI_Comm comm, const Piece *pieces, size_t piece_count);
void file_layout_free(FileLayout *layout);

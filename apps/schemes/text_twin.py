"""allreduce.c as the mpi4py thesis wrote it: a Counter, comm.allreduce and File.Write_ordered."""
import bisect
import contextlib
import ctypes
import itertools
import math
import os
from collections import Counter
from typing import Any, Iterator

import text_corpus
import twin

# These equal ORDERED_MAX_PATH, exchange_chunk_bytes and FILE_BLOCK_BYTES.
MAX_PATH = 220
WINDOW = 1 << 30
FILE_BLOCK_BYTES = 64 << 10
NFS_SUPER_MAGIC = 0x6969


def is_on_nfs(path: str) -> bool:
    statfs = (ctypes.c_long * 32)()  # its first field is f_type
    return ctypes.CDLL(None).statfs(os.fsencode(path), statfs) == 0 and statfs[0] == NFS_SUPER_MAGIC


def add_counters(local: Counter, remote: Counter) -> Counter:
    local.update(remote)
    return local


class Scheme(twin.Kernel):
    def format_rows(self, documents: list[text_corpus.Document], document_count: int) -> str:
        raise NotImplementedError

    def get_partition(self, count: int) -> slice:
        return slice(self.rank * count // self.ranks, (self.rank + 1) * count // self.ranks)

    def reduce_counter(self, counter: Counter) -> Counter:
        twin.phase("allreduce")
        with twin.activity("waiting"):
            self.comm.Barrier()
        with twin.activity("communication"):
            return self.comm.allreduce(counter, op=add_counters)

    @contextlib.contextmanager
    def agree_on_failure(self, temporary: str) -> Iterator[None]:
        """Collective. If the block fails on any rank, every rank removes `temporary` and raises Failure."""
        cause = ""
        try:
            yield
        except (OSError, RuntimeError) as error:  # MPI's exceptions are RuntimeErrors
            cause = getattr(error, "strerror", None) or str(error)
        cause = self.comm.allreduce(cause, op=max)
        if cause:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            raise twin.Failure(f"cannot write {self.output}: {cause}")

    def align_to_blocks(self, data: bytes) -> bytes:
        """Sends the bytes before this rank's first block boundary to the rank that starts their block."""
        hosts, sizes = zip(*self.comm.allgather((os.uname().nodename, len(data))))
        if len(set(hosts)) == 1:
            return data
        offsets = list(itertools.accumulate(sizes, initial=0))
        head_size = -offsets[self.rank] % FILE_BLOCK_BYTES
        heads = [b""] * self.ranks
        if head_size:
            block_offset = offsets[self.rank] + head_size - FILE_BLOCK_BYTES
            heads[bisect.bisect_right(offsets, block_offset) - 1] = data[:head_size]
        return b"".join([memoryview(data)[head_size:], *self.comm.alltoall(heads)])

    def write_in_rank_order(self, data: bytes) -> None:
        """Takes the precautions that ordered.c, output.c and file_layout.h explain."""
        from mpi4py import MPI  # only now, because importing it starts MPI

        temporary = self.comm.bcast(f"{self.output}.{os.urandom(4).hex()}.part")
        data = self.align_to_blocks(data)
        sizes = self.comm.allgather(len(data))
        offset = sum(sizes[: self.rank])
        with self.agree_on_failure(temporary):
            if self.rank == 0:
                open(temporary, "xb").close()
        on_nfs = self.comm.allreduce(is_on_nfs(temporary), op=max)
        hints = MPI.Info.Create()
        if on_nfs:
            hints.Set("cb_nodes", "1")
        with self.agree_on_failure(temporary):
            name: Any = os.fsencode(temporary)  # mpi4py takes bytes, though its stubs say str
            shared = MPI.File.Open(self.comm, name, MPI.MODE_WRONLY, hints)
        hints.Free()
        for start in range(-offset, sum(sizes) - offset, WINDOW):
            with self.agree_on_failure(temporary):
                shared.Write_ordered(memoryview(data)[max(start, 0) : max(start + WINDOW, 0)])
        with self.agree_on_failure(temporary):
            shared.Close()
        twin.phase("check")
        with self.agree_on_failure(temporary), open(temporary, "rb") as file:
            if on_nfs:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            file.seek(offset)
            if file.read(len(data)) != data:
                raise OSError("MPI-IO lost data; check the free space and quota")
        with self.agree_on_failure(temporary):
            if self.rank == 0:
                os.replace(temporary, self.output)

    def run(self, repetitions: int) -> None:
        if len(os.fsencode(self.output)) > MAX_PATH:
            raise twin.BadInput(
                f"{self.output} is too deep for MPI-IO; choose an --out with a shorter full path"
            )
        twin.phase("list")
        with twin.activity("io"):
            documents = self.comm.bcast(text_corpus.list_documents(self.input) if self.rank == 0 else None)
        twin.phase("count")
        data = self.format_rows(documents[self.get_partition(len(documents))], len(documents)).encode()
        twin.phase("write")
        with twin.activity("io"):
            self.write_in_rank_order(data)


class Counts(Scheme):
    def format_rows(self, documents: list[text_corpus.Document], document_count: int) -> str:
        job = twin.request("benchmark")
        n = {"wordcount": 1, "bigrams": 2, "trigrams": 3}.get(job) or int(float(twin.request("param.n")))
        counter: Counter = Counter()
        for document in documents:
            words = text_corpus.split_tokens(text_corpus.read_text(document.path))
            counter.update(map(" ".join, zip(*(words[i:] for i in range(n)))) if n > 1 else words)
        total = self.reduce_counter(counter)
        twin.phase("sort")
        terms = sorted(total)
        terms.sort(key=total.__getitem__, reverse=True)
        return "".join(f"{term}\t{total[term]}\n" for term in terms[self.get_partition(len(terms))])


class Scores(Scheme):
    def format_rows(self, documents: list[text_corpus.Document], document_count: int) -> str:
        texts = (text_corpus.read_text(document.path) for document in documents)
        bags = [Counter(text_corpus.split_tokens(text, "sklearn")) for text in texts]
        frequencies = self.reduce_counter(Counter(term for bag in bags for term in bag))
        twin.phase("score")
        return "".join(
            f"{document.name}\t{term}\t{bag[term] * (math.log(document_count / frequencies[term]) + 1):.6f}\n"
            for document, bag in zip(documents, bags)
            for term in sorted(bag)
        )


if __name__ == "__main__":
    twin.main(Scores if twin.request("benchmark") == "tfidf" else Counts)

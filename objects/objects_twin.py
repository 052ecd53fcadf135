"""The collections of object.c through mpi4py: as a NumPy buffer, or pickled from a list or a dict."""
import struct
from typing import Union

import twin  # before NumPy

import numpy
from pingpong_twin import PingPong

MIN_WORD_LENGTH, WORD_LENGTH_COUNT, LETTER_COUNT, COUNT_SIZE = 6, 7, 26, 4
Collection = Union[list[float], dict[str, int]]


def generate_doubles(size: int, seed: int) -> numpy.ndarray:
    return numpy.arange(1, size // 8 + 1) / 3 + seed


def generate_word_counts(size: int, seed: int) -> dict[str, int]:
    indexes = numpy.arange(size // (MIN_WORD_LENGTH + COUNT_SIZE) + 1)
    stride = 2 * MIN_WORD_LENGTH + WORD_LENGTH_COUNT + COUNT_SIZE
    letters = numpy.full((len(indexes), stride), ord("a"), dtype=numpy.uint8)
    for digit in range(MIN_WORD_LENGTH):
        letters[:, digit] += (indexes // LETTER_COUNT**digit % LETTER_COUNT).astype(numpy.uint8)
    text = letters.tobytes().decode("ascii")
    counts: dict[str, int] = {}
    while size > 0:
        index = len(counts)
        length = MIN_WORD_LENGTH + index % WORD_LENGTH_COUNT
        if size < length + 2 * COUNT_SIZE + MIN_WORD_LENGTH:
            length = size - COUNT_SIZE
        counts[text[index * stride : index * stride + length]] = 1000000 // (index + 1) + 1 + seed
        size -= length + COUNT_SIZE
    return counts


def increment_values(collection: Collection) -> Collection:
    """Adds 2, so that the result differs from the collections of both ranks."""
    if isinstance(collection, dict):
        return {word: count + 2 for word, count in collection.items()}
    return [value + 2 for value in collection]


class Buffer(PingPong):
    def generate_payload(self, rank: int) -> numpy.ndarray:
        if self.input != "word-counts":
            return generate_doubles(self.bytes, rank)
        entries = generate_word_counts(self.bytes, rank).items()
        raw = b"".join(struct.pack("I", count) + word.encode() for word, count in entries)
        return numpy.frombuffer(raw, dtype=numpy.uint8)

    def verify(self) -> None:
        super().verify()
        self.report("wire_bytes", self.bytes, "B")
        self.report("time.transfer", self.median(None), "s")


class Pickle(twin.Benchmark):
    """The whole is comm.send and comm.recv. The parts are the steps that those take inside."""

    operations = 2
    parts = ("pack", "transfer", "unpack")

    def generate_collection(self, rank: int) -> Collection:
        if self.input == "word-counts":
            return generate_word_counts(self.bytes, rank)
        return generate_doubles(self.bytes, rank).tolist()

    def setup(self) -> None:
        from mpi4py import MPI

        self.pickle = MPI.pickle
        self.volume = self.bytes
        self.peer = 1 - self.rank
        self.original = self.generate_collection(self.rank)
        self.packed = self.pickle.dumps(self.original)
        self.received_bytes = bytearray(self.comm.sendrecv(self.packed, self.peer))
        self.received = self.unpacked = None

    def run(self, repetitions: int) -> None:
        comm, peer = self.comm, self.peer
        if self.part == "pack":
            for _ in range(2 * repetitions):
                self.packed = self.pickle.dumps(self.original)
        elif self.part == "unpack":
            for _ in range(2 * repetitions):
                self.unpacked = self.pickle.loads(self.received_bytes)
        elif self.part == "transfer":
            for _ in range(repetitions):
                if peer == 1:
                    comm.Send(self.packed, peer)
                comm.Recv(self.received_bytes, peer)
                if peer == 0:
                    comm.Send(self.packed, peer)
        else:
            for _ in range(repetitions):
                if peer == 1:
                    comm.send(self.original, peer)
                self.received = comm.recv(source=peer)
                if peer == 0:
                    comm.send(self.original, peer)

    def invalidate(self) -> None:
        # comm.recv receives into a recycled allocation, which cannot be cleared.
        self.original = increment_values(self.original)

    def verify(self) -> None:
        expected = self.generate_collection(self.peer)
        if self.unpacked != expected or self.received != increment_values(expected):
            raise twin.Failure(f"rank {self.rank} rebuilt other values than were sent")
        self.report("wire_bytes", len(self.packed), "B")


if __name__ == "__main__":
    twin.main(Pickle if twin.request("variant") == "mpi4py-pickle" else Buffer)

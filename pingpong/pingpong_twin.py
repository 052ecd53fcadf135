"""pingpong.c through mpi4py, with NumPy buffers."""
import mmap

import twin  # before NumPy

import numpy


def generate_pattern(size: int, seed: int) -> numpy.ndarray:
    return numpy.random.default_rng(seed).integers(1, 256, size, dtype=numpy.uint8)


def allocate_buffer_like(values: numpy.ndarray) -> numpy.ndarray:
    """Zeroes on pages like those of the C variant. NumPy's own get huge pages from 4 MiB on, which would
    make Python seem the faster language."""
    pages = mmap.mmap(-1, max(values.nbytes, 1), flags=mmap.MAP_PRIVATE)
    return numpy.frombuffer(pages, dtype=values.dtype, count=values.size)


class Pair(twin.Benchmark):
    """Two ranks that exchange buffers of self.bytes."""

    def generate_payload(self, rank: int) -> numpy.ndarray:
        return generate_pattern(self.bytes, rank)

    def setup(self) -> None:
        self.peer = 1 - self.rank
        values = self.generate_payload(self.rank)
        self.outgoing, self.incoming = allocate_buffer_like(values), allocate_buffer_like(values)
        self.outgoing[:], self.incoming[:] = values, 0

    def invalidate(self) -> None:
        self.incoming.fill(0)

    def verify(self) -> None:
        if not numpy.array_equal(self.incoming, self.generate_payload(self.peer)):
            raise twin.Failure(f"rank {self.rank} got wrong data from rank {self.peer}")


class PingPong(Pair):
    operations = 2

    def setup(self) -> None:
        super().setup()
        self.volume = self.bytes

    def run(self, repetitions: int) -> None:
        send, receive, outgoing, incoming = self.comm.Send, self.comm.Recv, self.outgoing, self.incoming
        if self.rank == 0:
            for _ in range(repetitions):
                send(outgoing, 1)
                receive(incoming, 1)
        else:
            for _ in range(repetitions):
                receive(incoming, 0)
                send(outgoing, 0)


if __name__ == "__main__":
    twin.main(PingPong)

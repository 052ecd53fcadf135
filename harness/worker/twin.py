"""The worker for benchmarks written in Python: the C worker's command line, sampler and records.

A Python variant subclasses Benchmark or Kernel and calls main(). docs/adding-a-benchmark.md has an example.
Import this module before NumPy, so that twin_blas can check the address space first.
"""
import contextlib
import ctypes
import functools
import json
import math
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from time import perf_counter as now
from typing import IO, Any, Callable, Iterator, NoReturn, Optional, Sequence, TypeVar

import twin_blas
from twin_sampler import Action, Mode, Options, Step, run_sampler

ACTIVITIES = ("compute", "communication", "waiting", "io")
T = TypeVar("T")


class Failure(Exception):
    """Ends the launch, from any rank. The message names the file, the position and the remedy."""

    status = 4


class BadInput(Failure):
    status = 2


def request(name: str, otherwise: str = "") -> str:
    """One of the NAME=VALUE words that the driver passed. A parameter is `param.NAME`."""
    return next((word[len(name) + 1 :] for word in sys.argv[1:] if word.startswith(name + "=")), otherwise)


@dataclass
class TimingSample:
    """Where one rank's time went during one run of a kernel."""

    seconds: float = 0
    sent_bytes: float = 0
    phases: dict[str, float] = field(default_factory=dict)
    activities: dict[str, float] = field(default_factory=dict)
    phase: str = ""
    activity: str = "compute"
    last_change_time: float = field(default_factory=now)

    def record_elapsed_time(self) -> None:
        elapsed = now() - self.last_change_time
        self.last_change_time += elapsed
        self.seconds += elapsed
        self.activities[self.activity] = self.activities.get(self.activity, 0) + elapsed
        if self.phase:
            self.phases[self.phase] = self.phases.get(self.phase, 0) + elapsed


_timing = TimingSample()


def phase(name: str) -> None:
    """Ends the current phase and starts this one; a phase entered again adds up."""
    _timing.record_elapsed_time()
    _timing.phase = name


@contextlib.contextmanager
def activity(name: str) -> Iterator[None]:
    """Attributes the block's time to one of ACTIVITIES. A kernel that never calls this reports no split."""
    _timing.record_elapsed_time()
    previous, _timing.activity = _timing.activity, name
    yield
    _timing.record_elapsed_time()
    _timing.activity = previous


def sent(size: float) -> None:
    """Counts bytes that this rank sends to other ranks."""
    _timing.sent_bytes += size


@contextlib.contextmanager
def answer_file(path: str) -> Iterator[IO[bytes]]:
    """A file that appears under its name only once it is complete."""
    try:
        with tempfile.TemporaryDirectory(prefix=".mpimeter-", dir=os.path.dirname(path) or ".") as directory:
            with open(os.path.join(directory, "output"), "wb") as file:
                yield file
            os.replace(file.name, path)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from error


@dataclass
class Series:
    """The whole operation, or one part of it."""

    part: Optional[str]
    batch: int
    samples: list[float]


class Benchmark:
    """One point of a sweep over message sizes. The hooks and fields are those of harness/bench.h."""

    mpi = True  # False runs as one process and leaves `comm` at None
    thread_level = "single"
    parts: Sequence[str] = ()
    operations: float = 1
    volume: float = 0
    steady_after: float = 0
    period: float = 1

    def __init__(self, comm: Any, size: int) -> None:
        self.comm = comm
        self.rank, self.ranks = (comm.rank, comm.size) if comm else (0, 1)
        self.bytes = size
        self.threads = int(request("threads", "1"))
        self.input, self.output = request("input"), request("output")
        self.part: Optional[str] = None
        self._series: list[Series] = []
        self._metrics: dict[str, tuple[list[float], str]] = {}

    def setup(self) -> None:
        pass

    def run(self, repetitions: int) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        pass

    def verify(self) -> None:
        pass

    def teardown(self) -> None:
        pass

    def report(self, name: str, value: float, unit: str) -> None:
        """Adds a metric to this point; rank 0's value is the one kept."""
        if math.isfinite(value):
            self._metrics.setdefault(name, ([], unit))[0].append(value)

    def median(self, part: Optional[str]) -> float:
        """From `verify`: the median seconds per operation of a part, or of the whole for None."""
        return statistics.median(next(series for series in self._series if series.part == part).samples)

    def estimate(self, part: str) -> float:
        """Collective, from `setup`: a quick timing of a part, equal on all ranks."""
        [series] = self._sample_series(Mode.ESTIMATE, [part], self._perform_step)
        return statistics.median(series.samples)

    def _allgather_values(self, value: T) -> list[T]:
        return self.comm.allgather(value) if self.comm else [value]

    def _wait_for_ranks(self) -> None:
        if self.comm:
            self.comm.Barrier()

    def _time_barriers(self, count: int) -> float:
        start = now()
        for _ in range(count):
            self._wait_for_ranks()
        return now() - start

    def _time_batch(self, part: Optional[str], batch: int) -> float:
        self.part = part
        self._wait_for_ranks()
        start = now()
        self.run(batch)
        seconds = now() - start
        self.part = None
        return seconds

    def _perform_step(self, part: Optional[str], step: Step) -> float:
        if step.invalidates:
            self.invalidate()
        if step.action == Action.TIME_BARRIERS:
            seconds = self._time_barriers(step.batch)
        else:
            seconds = self._time_batch(part, step.batch)
        return max(self._allgather_values(seconds)) if step.reduces else seconds

    def _sample_series(
        self, mode: Mode, parts: Sequence[Optional[str]], perform_step: Callable[[Optional[str], Step], float]
    ) -> list[Series]:
        options = Options(
            mode=mode,
            series_count=len(parts),
            rank_count=self.ranks,
            warm_up_count=int(request("warm_ups") or -1),
            budget=float(request("budget") or -1),
            operations=self.operations,
            steady_after=self.steady_after,
            period=self.period,
        )
        probe = _load_probe()
        results = run_sampler(probe, options, lambda step: perform_step(parts[step.series_index], step))
        return [
            Series(part, batch, [max(times) for times in zip(*self._allgather_values(samples))])
            for part, (batch, samples) in zip(parts, results)
        ]

    def _measure_samples(self) -> None:
        self._series = self._sample_series(Mode.MESSAGES, [None, *self.parts], self._perform_step)
        for part in self.parts:
            self.report(f"time.{part}", self.median(part), "s")

    def _run_point(self, is_timed: bool) -> dict[str, Any]:
        self.setup()
        if is_timed:
            self._measure_samples()
        else:
            self.run(1)
        self.verify()
        self._wait_for_ranks()
        self.teardown()
        point: dict[str, Any] = {"record": "point", "bytes": self.bytes}
        if is_timed:
            point.update(batch=self._series[0].batch, seconds=self._series[0].samples)
        if self.volume:
            point["volume"] = self.volume
        if self._metrics:
            values = self._metrics.items()
            point["values"] = {name: [statistics.median(samples), unit] for name, (samples, unit) in values}
        return point


class Kernel(Benchmark):
    """A whole job: `run` reads self.input, computes and writes self.output, once for each call."""

    thread_level = "funneled"
    uses_blas = False  # True if `run` multiplies NumPy matrices
    own_memory = True  # False where other processes do the work, so that this one's memory says nothing

    def _time_job(self) -> float:
        global _timing
        # Replacing the last repetition's output would time how the system frees that file.
        if self.rank == 0 and os.path.isfile(self.output):
            os.unlink(self.output)
        self._wait_for_ranks()
        _timing = TimingSample()
        self.run(1)
        _timing.record_elapsed_time()
        timings = self._allgather_values(_timing)
        slowest = max(timings, key=lambda timing: timing.seconds)
        for name, seconds in slowest.phases.items():
            self.report(f"time.{name}", seconds, "s")
        if any(len(timing.activities) > 1 for timing in timings):
            for name in ACTIVITIES:
                idle = sum(slowest.seconds - timing.seconds for timing in timings) if name == "waiting" else 0
                busy = sum(timing.activities.get(name, 0) for timing in timings)
                self.report(f"split.{name}", (busy + idle) / self.ranks, "s")
        if any(timing.sent_bytes for timing in timings):
            self.report("exchanged", sum(timing.sent_bytes for timing in timings), "B")
        return slowest.seconds

    def _perform_run(self, _part: Optional[str], step: Step) -> float:
        seconds = self._time_job()
        if step.action == Action.RUN_UNSAMPLED:
            self._metrics.clear()
        return seconds

    def _measure_samples(self) -> None:
        self._metrics.clear()
        self._series = self._sample_series(Mode.KERNEL, [None], self._perform_run)
        if self.own_memory:
            with open("/proc/self/status", "rb") as status:
                peak = next(1024 * int(line.split()[1]) for line in status if line.startswith(b"VmHWM:"))
            peaks = self._allgather_values(peak)
            self.report("memory", max(peaks), "B")
            self.report("memory.total", sum(peaks), "B")


def _start_mpi(thread_level: str) -> Any:
    import mpi4py

    # mpi4py asks for MPI_THREAD_MULTIPLE by default, and the locks that this brings would show in latency.
    mpi4py.rc.thread_level = thread_level
    from mpi4py import MPI

    return MPI.COMM_WORLD


@functools.lru_cache(maxsize=None)
def _load_probe() -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), "libprobe.so"))


def _send_point(trial: Benchmark, point: dict[str, Any], records_path: str) -> None:
    line = json.dumps(point)
    with open(records_path, "a", encoding="utf-8") as file:
        file.write(line + "\n")
    operations = ctypes.c_double(trial.operations)
    _load_probe().mpimeter_add_payload(line.encode(), operations, isinstance(trial, Kernel))


def _send_placement(comm: Any, records_path: str) -> None:
    probe = _load_probe()
    if comm:
        probe.mpimeter_send_placement(os.fsencode(records_path), int(request("ranks", str(comm.size))))
    else:
        probe.mpimeter_send_serial_placement(os.fsencode(records_path))


def _abort_launch(comm: Any, status: int, message: str) -> NoReturn:
    text = " ".join(message.splitlines()).encode(errors="backslashreplace")
    if comm:
        _load_probe().mpimeter_fail(status, text)
    _load_probe().mpimeter_send_failure(status, text)
    sys.exit(status)


twin_blas.guard_numpy_import(functools.partial(_abort_launch, None, Failure.status))


def main(benchmark: type[Benchmark]) -> None:
    """Runs what the command line asks for. A script with several classes picks one with request()."""
    comm, records_path = None, request("records")
    try:
        comm = _start_mpi(benchmark.thread_level) if benchmark.mpi else None
        _load_probe()  # reports failures, and could not be loaded once memory has run out
        if issubclass(benchmark, Kernel) and benchmark.uses_blas:
            twin_blas.reserve_work_space()
        if records_path:
            _send_placement(comm, records_path)
            if issubclass(benchmark, Kernel) and not (comm and comm.rank):
                output_path = os.fsencode(request("output"))
                _load_probe().mpimeter_send_filesystem_type(os.fsencode(records_path), output_path)
            _load_probe().mpimeter_start_host_monitoring()
        for size in request("sizes", "0").split(","):
            trial = benchmark(comm, int(size))
            point = trial._run_point(is_timed=bool(records_path))
            if records_path and trial.rank == 0:
                _send_point(trial, point, records_path)
        if records_path:
            _load_probe().mpimeter_send_host_state(os.fsencode(records_path))
        if records_path and comm:
            _load_probe().mpimeter_send_traffic_evidence(os.fsencode(records_path))
    except Failure as failure:
        _abort_launch(comm, failure.status, str(failure))
    except twin_blas.AddressSpaceError as error:
        _abort_launch(comm, Failure.status, str(error))
    except MemoryError:
        _abort_launch(comm, Failure.status, "out of memory; use a smaller input or more hosts")
    except Exception as error:
        script = os.path.basename(sys.argv[0])
        _abort_launch(comm, Failure.status, f"{script}: {type(error).__name__}: {error}")

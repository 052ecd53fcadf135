"""Runs that are large in one dimension each, to measure how the commands that read them scale."""
import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, List

import runs

Launches = List[Any]
SINGLE_LAUNCH = runs.SPREAD[:1]
PHASES = {"time.count": [0.6, "s"], "time.sort": [0.3, "s"], "split.compute": [0.9, "s"]}


def make_scaling_launches(**fields: Any) -> Launches:
    fields = {"values": PHASES, **fields}
    return [
        each
        for ranks in (1, 2)
        for each in runs.make_kernel_launches(1 / ranks, ranks, spread=SINGLE_LAUNCH, **fields)
    ]


def make_message_launches(sizes: Iterable[int] = (8, 1024, 65536), **fields: Any) -> Launches:
    times = {size: 1e-6 + size / 1e10 for size in sizes}
    return list(runs.make_sweep_launches(times, SINGLE_LAUNCH, time_name="latency", **fields))


def concat_launches(count: int, make: Callable[[int], Launches]) -> Launches:
    return [each for number in range(1, count + 1) for each in make(number)]


def make_phase_launches(count: int) -> Launches:
    return make_scaling_launches(values={f"time.p{number}": [1 / count, "s"] for number in range(count)})


DIMENSIONS: Dict[str, Callable[[int], Launches]] = {
    "variants": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(variant=f"v{i}") + make_message_launches(variant=f"v{i}")
    ),
    "inputs": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(input=f"i{i}") + make_message_launches(input=f"i{i}")
    ),
    "benchmarks": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(benchmark=f"k{i}") + make_message_launches(benchmark=f"m{i}")
    ),
    "fabrics": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(fabric=f"f{i}") + make_message_launches(fabric=f"f{i}")
    ),
    "labels": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(label=f"l{i}") + make_message_launches(label=f"l{i}")
    ),
    "sizes": lambda n: (
        concat_launches(n, lambda i: make_scaling_launches(size=i << 10))
        + 6 * make_message_launches(range(n))
    ),
    "lone-sizes": lambda n: concat_launches(n, lambda i: make_message_launches([i << 14])),
    "ranks": lambda n: concat_launches(
        n,
        lambda i: (
            runs.make_kernel_launches(1 / i, i, spread=SINGLE_LAUNCH, values=PHASES)
            + make_message_launches(benchmark="bcast", kind="group", ranks=i)
        ),
    ),
    "threads": lambda n: concat_launches(
        n, lambda i: runs.make_kernel_launches(1 / i, 1 + i // 8, spread=SINGLE_LAUNCH, threads=1 + i % 8)
    ),
    "launches": lambda n: concat_launches(n, lambda i: make_scaling_launches() + make_message_launches()),
    "phases": make_phase_launches,
    "own-phases": lambda n: concat_launches(
        n, lambda i: make_scaling_launches(variant=f"v{i}", values={f"time.p{i}": [1, "s"]})
    ),
}


def scale_launch_times(launches: Launches, factor: float) -> Launches:
    copy: Launches = json.loads(json.dumps(launches))
    for number, launch in enumerate(copy):
        for point in launch["points"]:
            point["seconds"] = [point["seconds"][0] * factor * runs.SPREAD[number % len(runs.SPREAD)]]
    return copy


def write_runs(shape: str, count: int, path: Path) -> None:
    """`before` is a directory of runs, and `after` is a slower run."""
    launches = (
        make_scaling_launches() + make_message_launches() if shape == "history" else DIMENSIONS[shape](count)
    )
    for day in range(count if shape == "history" else 1):
        factor = (1 + day // 50 % 2 / 4) * runs.SPREAD[day % len(runs.SPREAD)]
        started = f"{datetime(1990, 1, 1) + timedelta(day):%Y-%m-%dT%H:%M:%SZ}"
        runs.write_run(
            path / f"before/{day}", scale_launch_times(launches, factor), request=["quick"], started=started
        )
    runs.write_run(path / "after", scale_launch_times(launches, 2))

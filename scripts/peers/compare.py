"""Times kernels, dataframe operations and commands beside the fastest peer installed; see docs/speed.md."""
import argparse
import filecmp
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import zip_longest
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from jobs import (
    DEFAULT_CASES,
    JOBS,
    OUR_PYTHON,
    PEER_PYTHON,
    SCRIPT_DIRECTORY,
    SIZES,
    build_commands,
    has_comparable_output,
    is_peer_installed,
    prepare_input,
    remove_path,
)

MPIRUN = ["env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "mpirun"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Comparison(NamedTuple):
    name: str
    ours: Cost
    peers: Dict[str, Cost]
    fault: Optional[str] = None


def measure_command(command: List[Any], statuses: Sequence[int]) -> Cost:
    """Wall time, and the peak memory of the largest process."""
    with tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=messages
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            messages.seek(0)
            raise subprocess.CalledProcessError(child.returncode, command, stderr=messages.read())
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def is_same_field(ours: bytes, theirs: bytes, tolerance: float) -> bool:
    try:
        return ours == theirs or b"." in ours and math.isclose(float(ours), float(theirs), abs_tol=tolerance)
    except ValueError:
        return False


def find_first_difference(ours: Path, theirs: Path, tolerance: float) -> Optional[str]:
    if filecmp.cmp(ours, theirs, shallow=False):
        return None
    with ours.open("rb") as left, theirs.open("rb") as right:
        for number, (a, b) in enumerate(zip_longest(left, right, fillvalue=b""), 1):
            fields = zip_longest(a.split(b"\t"), b.split(b"\t"), fillvalue=b"\0")
            if a != b and not all(is_same_field(x, y, tolerance) for x, y in fields):
                return f"line {number} is {a[:60]!r}, but {theirs.name} has {b[:60]!r}"
    return None


def warm_page_cache(source: Path) -> None:
    """Reads every file of `source`, lazily, since a list of them would count in each child's peak memory."""
    below = (Path(directory, name) for directory, _, names in os.walk(source) for name in names)
    for path in below if source.is_dir() else [source]:
        with path.open("rb") as file:
            while file.read(1 << 16):
                pass


def compare_program(
    name: str, input_name: str, size: str, options: argparse.Namespace, scratch: Path
) -> Comparison:
    job, commands = JOBS[name], build_commands(name, input_name, size, options.ranks, scratch)
    costs: Dict[str, List[Cost]] = {implementation: [] for implementation in commands}
    if len(commands) > 1 and "{input}" in job.call:
        warm_page_cache(prepare_input(input_name, size))
    for _ in range(options.rounds):
        for implementation, command in commands.items():
            remove_path(scratch / implementation)
            costs[implementation].append(measure_command(command, job.statuses))
    typical_costs = {
        implementation: Cost(
            statistics.median(cost.seconds for cost in each), max(cost.megabytes for cost in each)
        )
        for implementation, each in costs.items()
    }
    ours = typical_costs.pop("ours")
    differences = (
        find_first_difference(scratch / "ours", scratch / peer, job.tolerance)
        for peer in typical_costs
        if has_comparable_output(peer)
    )
    title = Path(input_name).name if "/" in input_name or not input_name else f"{input_name}.{size}"
    return Comparison(f"{name} {title}", ours, typical_costs, next(filter(None, differences), None))


def compare_operations(
    requested: List[str], size: str, options: argparse.Namespace, scratch: Path
) -> Iterator[Comparison]:
    def measure_operations(python: List[str], implementation: str) -> Any:
        command = [
            *python,
            str(SCRIPT_DIRECTORY / "operations.py"),
            implementation,
            str(SIZES[size].rows),
            *requested,
        ]
        return json.loads(
            subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True).stdout
        )

    theirs = {
        peer: measure_operations(PEER_PYTHON, peer)
        for peer in ("polars", "pandas")
        if is_peer_installed(peer)
    }
    for split in ("rows", "columns"):
        for name, ours in measure_operations([*MPIRUN, "-n", str(options.ranks), *OUR_PYTHON], split).items():
            peers = {peer: results[name] for peer, results in theirs.items() if name in results}
            differing = [
                peer
                for peer, result in peers.items()
                if not all(
                    abs(a - b) < 1e-6
                    for a, b in zip_longest(ours["digest"], result["digest"], fillvalue=9e99)
                )
            ]
            costs = {peer: Cost(*result["cost"]) for peer, result in peers.items()}
            fault = f"the output of {' and '.join(differing)} differs" if differing else None
            yield Comparison(f"{name} by-{split}.{size}", Cost(*ours["cost"]), costs, fault)


def run_comparisons(
    job: str, input_name: str, size: str, options: argparse.Namespace, scratch: Path
) -> Iterator[Comparison]:
    if job == "frame":
        yield from compare_operations(input_name.split(",") if input_name else [], size, options, scratch)
        return
    for each in input_name.split(",") if input_name else JOBS[job].inputs.split() or [""]:
        yield compare_program(job, each, size, options, scratch)


def format_comparison(comparison: Comparison) -> Tuple[str, bool]:
    """A line of the table, and whether a peer was faster."""
    line = f"{comparison.name:<40}{1e3 * comparison.ours.seconds:11.3f}{comparison.ours.megabytes:7.0f}"
    if not comparison.peers:
        return line + "  no peer", False
    peer = min(comparison.peers, key=lambda implementation: comparison.peers[implementation].seconds)
    seconds, megabytes = comparison.peers[peer]
    ratio = seconds / comparison.ours.seconds
    verdict = (
        f"WRONG: {comparison.fault}"
        if comparison.fault
        else "agree"
        if has_comparable_output(peer)
        else "not compared"
    )
    return f"{line}  {peer:<11}{1e3 * seconds:11.3f}{megabytes:7.0f}{ratio:8.2f}  {verdict}", ratio < 1


def parse_arguments() -> Tuple[argparse.Namespace, List[Tuple[str, str, str]]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=DEFAULT_CASES, metavar="JOB[:INPUTS[:SIZES]]")
    parser.add_argument("--sizes", default="small,large", help="any of " + ",".join(SIZES))
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    options, cases = parser.parse_args(), []
    for case in options.cases:
        job, input_name, sizes = (*case.split(":"), "", "")[:3]
        chosen = (sizes or options.sizes).split(",")
        if job not in (*JOBS, "frame") or not set(chosen) <= set(SIZES):
            parser.error(
                f"{case}: the jobs are {', '.join(JOBS)} and frame; the sizes are {', '.join(SIZES)}"
            )
        sizeless = "/" in input_name or job in JOBS and not JOBS[job].inputs
        cases += [(job, input_name, size) for size in (chosen[:1] if sizeless else chosen)]
    if min(options.ranks, options.rounds) < 1:
        parser.error("--ranks and --rounds start from 1")
    return options, cases


def main() -> int:
    options, cases = parse_arguments()
    print(f"{'job and input':<40}{'ms':>11}{'MB':>7}  {'peer':<11}{'ms':>11}{'MB':>7}{'ratio':>8}  outputs")
    faults, slower_names = 0, []
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for comparison in run_comparisons(*case, options, Path(scratch)):
                    line, is_slower = format_comparison(comparison)
                    print(line, flush=True)
                    faults += comparison.fault is not None
                    slower_names += [comparison.name] * is_slower
            except subprocess.CalledProcessError as error:
                print(f"failed: {' '.join(map(str, error.cmd))}\n{error.stderr or ''}", file=sys.stderr)
                faults += 1
    print(f"{faults} wrong or failed; {len(slower_names)} slower than a peer", *slower_names, sep="\n  ")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main())

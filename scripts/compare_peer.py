"""Measures mpimeter beside your own build of osu_latency, osu_bw, osu_bibw or IMB-MPI1.

The two take turns, launch by launch, under the same launcher, fabric and binding. Running the script again
with the same --out adds launches to the comparison.
"""
import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, Dict, List, Tuple

# Our benchmark, the peer's arguments, and its column of microseconds or MB/s.
PEERS: Dict[str, Tuple[str, List[str], int]] = {
    "osu_latency": ("pingpong", [], 1),
    "osu_bw": ("stream", [], 1),
    "osu_bibw": ("bistream", [], 1),
    "IMB-MPI1": ("pingpong", ["PingPong"], 2),
}
SWEEP_LAUNCHES = 10
BySize = Dict[int, List[float]]


def build_run_command(
    mpimeter: Path, out: Path, fabric: str, launches: int, arguments: List[str]
) -> List[Any]:
    options = ["--out", out, "--fabric", fabric, "--ranks", "2", "--launches", str(launches)]
    return [mpimeter, "run", *options, *arguments]


def build_peer_arguments(peer: Path, log: Path) -> List[str]:
    """What makes `mpimeter run` launch the peer, which appends its output to the log."""
    return ["--", "sh", "-c", 'exec "$@" >> "$0"', str(log), str(peer.resolve()), *PEERS[peer.name][1]]


def time_run(options: argparse.Namespace, prefix: str, launches: int, arguments: List[str]) -> float:
    """One `mpimeter run` into a new directory; returns how long it took."""
    out = options.out / f"{prefix}-{len(list(options.out.glob(prefix + '-*'))):03}"
    command = build_run_command(options.mpimeter, out, options.fabric, launches, arguments)
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return time.perf_counter() - start


def read_launches(directory: Path, prefix: str) -> List[Any]:
    files = sorted(directory.glob(f"{prefix}-*/launches.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def get_mpimeter_values(launches: List[Any]) -> BySize:
    values = defaultdict(list)
    for launch in launches:
        for point in launch["points"]:
            latency = launch["benchmark"] == "pingpong"
            value = point["median"] * 1e6 if latency else point["volume"] / point["median"] / 1e6
            values[point["bytes"]].append(value)
    return values


def read_peer_values(log: Path, column: int) -> BySize:
    values = defaultdict(list)
    for line in log.read_text().splitlines():
        if re.fullmatch(r"\s*\d+(\s+[\d.]+)+\s*", line):
            values[int(line.split()[0])].append(float(line.split()[column]))
    return values


def compute_median_interval(values: List[float]) -> Tuple[float, float]:
    """The median's 95% interval, as in docs/analysis.md; the range, below 6 values."""
    count, inside = len(values), 0
    while sum(math.comb(count, below) for below in range(inside + 2)) <= 0.025 * 2**count:
        inside += 1
    return sorted(values)[inside], sorted(values)[-1 - inside]


def print_agreement(ours: BySize, theirs: BySize) -> None:
    print(f"{'bytes':>8} {'peer':>10} {'its range':>21} {'mpimeter':>10} {'change':>8}  interval widths")
    close, inside, either, widths = 0, 0, 0, []
    for size in sorted(ours.keys() & theirs.keys()):
        our_median, peer = statistics.median(ours[size]), statistics.median(theirs[size])
        low, high = min(theirs[size]), max(theirs[size])
        near, within = abs(our_median / peer - 1) <= 0.05, low <= our_median <= high
        close, inside, either = close + near, inside + within, either + (near or within)
        widths.append(
            [
                (b - a) / middle
                for (a, b), middle in (
                    (compute_median_interval(theirs[size]), peer),
                    (compute_median_interval(ours[size]), our_median),
                )
            ]
        )
        print(
            f"{size:8} {peer:10.2f} {low:10.2f} {high:10.2f} {our_median:10.2f} {our_median / peer - 1:+8.1%}"
            f"  {widths[-1][0]:6.1%} {widths[-1][1]:6.1%}{'' if near or within else '  differs'}"
        )
    print(f"of {len(widths)} sizes: {close} within 5%, {inside} inside the peer's range, {either} either")
    peer_width, our_width = (statistics.median(pair[side] for pair in widths) for side in (0, 1))
    print(f"median width of the interval: peer {peer_width:.1%}, mpimeter {our_width:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the program: " + ", ".join(PEERS))
    parser.add_argument("--out", type=Path, required=True, help="a directory for the runs and the peer's log")
    parser.add_argument("--fabric", default="shm")
    parser.add_argument("--launches", type=int, default=10, help="of each, to add")
    parser.add_argument("--sweep", action="store_true", help=f"also time a run of {SWEEP_LAUNCHES} launches")
    parser.add_argument("--mpimeter", default=Path(__file__).resolve().parent.parent / "build/bin/mpimeter")
    options = parser.parse_args()
    if options.peer.name not in PEERS or not options.peer.is_file():
        parser.error(f"{options.peer} is not one of these programs: {', '.join(PEERS)}")
    benchmark, _, column = PEERS[options.peer.name]
    options.out.mkdir(parents=True, exist_ok=True)
    log = options.out.resolve() / "peer.log"
    for _ in range(options.launches):
        time_run(options, "peer", 1, build_peer_arguments(options.peer, log))
        time_run(options, "ours", 1, [benchmark])
    peers = read_launches(options.out, "peer")
    if not peers:
        parser.error(f"{options.out} holds no launches yet")
    print(f"{options.peer.name} and {benchmark} on {options.fabric}, {len(peers)} launches each")
    print_agreement(get_mpimeter_values(read_launches(options.out, "ours")), read_peer_values(log, column))
    if options.sweep:
        ours = time_run(options, "sweep", SWEEP_LAUNCHES, [benchmark])
        theirs = SWEEP_LAUNCHES * statistics.mean(launch["wall"] for launch in peers)
        print(f"{SWEEP_LAUNCHES} launches: peer {theirs:.1f} s, mpimeter {ours:.2f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()

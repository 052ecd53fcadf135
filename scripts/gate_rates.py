#!/usr/bin/env python3
"""How often `mpimeter compare` errs on a recording of an unchanged machine.

The recording is a stored run, whose control measurements then count too, or a timings CSV in time order.
Every window of launches is compared with the launches just before it, as it is and with slowdowns injected.
Fabrics are evaluated alone, then together.
"""
import argparse
import collections
import json
import math
import random
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Launch = dict[str, Any]
Verdict = dict[str, Any]
# The launches at one position in time: one for each job.
Round = list[Launch]

HEADER = {"format": "mpimeter-run", "version": 1, "started": "2027-01-01T00:00:00Z"}
JOB_FIELDS = ("benchmark", "variant", "fabric", "ranks", "threads", "input")
TIME_FIELDS = ("median", "mean", "min")
PASSING_RESULTS = ("pass", "faster")


def write_run(directory: Path, launches: list[Launch]) -> None:
    directory.mkdir(parents=True)
    numbered = [{**launch, "id": number} for number, launch in enumerate(launches, 1)]
    files: dict[str, list[Any]] = {"run": [HEADER, {"event": "complete"}], "launches": numbered}
    for name, records in files.items():
        (directory / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def compare_runs(program: str, baseline: list[list[Launch]], *candidate: list[Launch]) -> Verdict:
    """`candidate` is the first measurement, then any that `gate` would have added."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for index, launches in enumerate(baseline):
            write_run(scratch / f"baseline/{index}", launches)
        for index, launches in enumerate(candidate):
            write_run(scratch / "candidate" / (f"again-{index}" if index else ""), launches)
        command = [program, "compare", f"--baseline={name}/baseline", f"--candidate={name}/candidate"]
        process = subprocess.run([*command, "--format=json"], capture_output=True, text=True)
    if process.returncode not in (0, 1, 3):
        raise RuntimeError(f"compare exited with status {process.returncode}: {process.stderr}")
    verdict: Verdict = json.loads(process.stdout)
    return verdict


def read_recording(program: str, path: Path) -> dict[str, list[Round]]:
    """Returns the rounds of each fabric."""
    with tempfile.TemporaryDirectory() as scratch:
        if not path.is_dir():
            command = [program, "import", str(path), "--out", f"{scratch}/run"]
            subprocess.run(command, check=True, capture_output=True)
            path = Path(scratch, "run")
        launches = [json.loads(line) for line in (path / "launches.jsonl").read_text().splitlines()]
    groups: dict[str, dict[int, Round]] = collections.defaultdict(lambda: collections.defaultdict(list))
    launch_counts: Counter[tuple] = Counter()
    has_several_fabrics = len({launch["fabric"] for launch in launches}) > 1
    for launch in launches:
        job = tuple(launch.get(field) for field in JOB_FIELDS)
        for name in [launch["fabric"]] + ["together"] * has_several_fabrics:
            groups[name][launch_counts[job]].append(launch)
        launch_counts[job] += 1
    names = sorted(groups, key=lambda name: (name == "together", name))
    return {name: list(groups[name].values()) for name in names}


def scale_times(rounds: list[Round],
                get_factor: Callable[[int, int], float] = lambda index, size: 1) -> list[Launch]:
    """`get_factor` takes the index of a round and a message size."""
    def scale_point(point: dict[str, Any], index: int) -> dict[str, Any]:
        factor = get_factor(index, point["bytes"])
        return {**point, **{field: point[field] * factor for field in TIME_FIELDS if field in point}}

    return [{**launch, "points": [scale_point(point, index) for point in launch["points"]]}
            for index, launches in enumerate(rounds) for launch in launches]


def convert_to_kernels(launches: list[Launch]) -> list[Launch]:
    """Makes each message size a kernel of its own, with the recorded noise."""
    return [{**launch, "kind": "kernel", "input": str(point["bytes"]), "points": [point]}
            for launch in launches for point in launch["points"]]


def get_median_times(rounds: list[Round]) -> dict[tuple, float]:
    times = collections.defaultdict(list)
    for launch in scale_times(rounds):
        for point in launch["points"]:
            if "median" in point:
                times[launch["benchmark"], launch["fabric"], point["bytes"]].append(point["median"])
    return {key: statistics.median(values) for key, values in times.items()}


def get_drift(before: list[Round], after: list[Round]) -> float:
    """The largest move of any curve: the geometric mean, over its sizes, of the ratio of medians."""
    old, curves = get_median_times(before), collections.defaultdict(list)
    for key, median in get_median_times(after).items():
        curves[key[:2]].append(math.log(median / old[key]))
    return math.exp(max(abs(statistics.fmean(logs)) for logs in curves.values()))


def count_verdict(counts: Counter[str], verdict: Verdict) -> None:
    findings = verdict["findings"]
    counts.update(["total", verdict["verdict"]])
    counts["intermittent"] += any(finding["intermittent"] for finding in findings)
    counts["host"] += verdict["verdict"] == "undecided" and any(finding["host"] for finding in findings)


def format_share(count: int, total: int) -> str:
    return f"{count}/{total} ({100 * count / max(total, 1):.1f}%)"


def measure_rates(name: str, rounds: list[Round], options: argparse.Namespace) -> None:
    window, history = options.launches, options.launches * options.runs
    sizes = sorted({point["bytes"] for launch in rounds[0] for point in launch["points"]})
    counts: dict[str, Counter[str]] = collections.defaultdict(Counter)
    for start in range(history, len(rounds) - window + 1, options.step):
        before, after = rounds[start - history : start], rounds[start : start + window]
        baseline = [scale_times(before[index : index + window]) for index in range(0, history, window)]
        size = sizes[start % len(sizes)]
        slow_indices = random.Random(start).sample(range(window), math.ceil(0.3 * window - 1e-9))
        factors = [options.intermittent if index in slow_indices else 1 for index in range(window)]
        candidates = {
            "unchanged": scale_times(after),
            "curve": scale_times(after, lambda index, _: factors[index]),
        }
        # Where the machine itself moved by as much, the true slowdown is not the injected one.
        if get_drift(before, after) < options.slowdown:
            candidates["spread"] = scale_times(after, lambda *_: options.slowdown)
            candidates["cliff"] = scale_times(after, lambda _, each: options.cliff if each == size else 1)
        for kind, candidate in candidates.items():
            count_verdict(counts[kind], compare_runs(options.program, baseline, candidate))
        # Only the slowed kernel's own result counts, so that another kernel's noise cannot stand in for it.
        slowed = convert_to_kernels(scale_times(after, lambda index, each: factors[index] ** (each == size)))
        verdict = compare_runs(options.program, list(map(convert_to_kernels, baseline)), slowed)
        findings = [finding for finding in verdict["findings"] if finding["bytes"] == size]
        passed = all(finding["result"] in PASSING_RESULTS for finding in findings)
        count_verdict(counts["kernel"], {"verdict": "pass" if passed else "undecided", "findings": findings})
    unchanged = counts["unchanged"]
    cells = [format_share(unchanged[key], unchanged["total"]) for key in ("regression", "pass")]
    cells.append(str(unchanged["host"]))
    for each in (counts["spread"], counts["cliff"]):
        cells.append(f"{format_share(each['regression'], each['total'])}, {each['pass']} pass")
    for each in (counts["curve"], counts["kernel"]):
        stopped = format_share(each["total"] - each["pass"], each["total"])
        cells.append(f"{stopped}, {each['intermittent']} named")
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--program", default="build/bin/mpimeter")
    parser.add_argument("--launches", type=int, default=10, help="in each run")
    parser.add_argument("--runs", type=int, default=1, help="in the baseline")
    parser.add_argument("--step", type=int, default=1, help="launches from one window to the next")
    parser.add_argument("--slowdown", type=float, default=1.1, help="the factor injected at every size")
    parser.add_argument("--cliff", type=float, default=1.3, help="the factor injected at one size")
    parser.add_argument("--intermittent", type=float, default=3, help="the factor in 3 of 10 launches")
    options = parser.parse_args()
    columns = ["fabric", "false alarms", "pass outright", "blamed on the host", f"{options.slowdown}x found",
               f"{options.cliff}x cliff found", "intermittent curve stopped", "intermittent kernel stopped"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, rounds in read_recording(options.program, options.recording).items():
        measure_rates(name, rounds, options)


if __name__ == "__main__":
    main()

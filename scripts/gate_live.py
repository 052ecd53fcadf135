#!/usr/bin/env python3
"""Runs `mpimeter gate` again and again in the lab: unchanged, and with the link cut from 1gbit to 900mbit.

Finished rounds are kept in the directory, so the series can be stopped and resumed.
"""
import argparse
import collections
import json
import subprocess
import time
from pathlib import Path

SUITE = "pingpong --sizes 8,64K,256K --launches 5\n"
BASELINE_RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/bin/mpimeter"))
    parser.add_argument("--unchanged", type=int, default=100)
    parser.add_argument("--slowed", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no round after this long")
    parser.add_argument("--pause", default="5", help="as for gate")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    (options.directory / "live.suite").write_text(SUITE)
    log = options.directory / "rounds.jsonl"
    finished_rounds = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    end = time.monotonic() + options.seconds

    def run_mpimeter(*arguments: str) -> subprocess.CompletedProcess:
        command = [str(options.program.resolve()), *arguments]
        return subprocess.run(command, cwd=options.directory, capture_output=True, text=True)

    # Slowed rounds are spread among the others, so that both run under the same background load.
    total = options.unchanged + options.slowed
    slowed = [(i + 1) * options.slowed // total > i * options.slowed // total for i in range(total)]
    kinds = ["baseline"] * BASELINE_RUNS + ["slowed" if each else "unchanged" for each in slowed]
    for number, kind in list(enumerate(kinds))[len(finished_rounds) :]:
        if time.monotonic() > end:
            break
        common = ["live.suite", "--fabric", "lab:900mbit" if kind == "slowed" else "lab:1gbit"]
        common += ["--out", f"runs/{number}"]
        if kind == "baseline":
            run_mpimeter("run", *common).check_returncode()
            result = run_mpimeter("baseline", "accept", "live", f"runs/{number}")
        else:
            result = run_mpimeter(
                "gate", *common, "--baseline=live", "--across=fabric", "--pause", options.pause
            )
        repeated = (options.directory / f"runs/{number}/again-1").exists()
        finished_rounds.append({"kind": kind, "status": result.returncode, "repeated": repeated})
        with log.open("a") as out:
            print(json.dumps(finished_rounds[-1]), file=out)
    print("| rounds | pass | regression | undecided | failed | measured again |\n|---|---|---|---|---|---|")
    for kind in ("unchanged", "slowed"):
        rounds = [each for each in finished_rounds if each["kind"] == kind]
        statuses = collections.Counter(each["status"] for each in rounds)
        cells = [statuses[0], statuses[1], statuses[3], statuses[2] + statuses[4]]
        cells.append(sum(each["repeated"] for each in rounds))
        print(f"| {len(rounds)} {kind} |", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times `compare` and `trend` on a year of nightly runs, made by adding noise to one real run."""
import argparse
import json
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path


def write_history(run: Path, directory: Path, nights: int) -> None:
    noise = random.Random(1)
    lines = (run / "launches.jsonl").read_text().splitlines()
    for night in range(nights):
        copy = directory / f"night-{night}"
        copy.mkdir(parents=True)
        shutil.copy(run / "run.jsonl", copy)
        drift = noise.gauss(1, 0.01)
        with (copy / "launches.jsonl").open("w") as out:
            for launch in map(json.loads, lines):
                for point in launch["points"]:
                    point["median"] = float(f"{point['median'] * drift * noise.gauss(1, 0.01):.12g}")
                print(json.dumps(launch, separators=(",", ":")), file=out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("directory", type=Path, help="holds the history; made if it is absent")
    parser.add_argument("--program", default="build/bin/mpimeter")
    parser.add_argument("--nights", type=int, default=365)
    options = parser.parse_args()
    if not options.directory.exists():
        write_history(options.run, options.directory, options.nights)
    size = sum(file.stat().st_size for file in options.directory.glob("*/*"))
    compare = ["compare", "--baseline", options.directory, "--candidate", options.run]
    for arguments in (compare, ["trend", options.directory]):
        times = []
        for _ in range(3):
            start = time.monotonic()
            subprocess.run([options.program, *arguments], check=True, stdout=subprocess.DEVNULL)
            times.append(time.monotonic() - start)
        print(
            f"{arguments[0]}: {statistics.median(times):.2f} s for {options.nights} runs, {size / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()

"""Counts how often `links` names the throttled host or path in a lab of six hosts, with seeded faults."""
import argparse
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import List, Set

HOSTS = ["a", "b", "c", "d", "e", "f"]
FAULTS = {"none": 0, "host": 1, "path": 2}


def find_outliers(options: argparse.Namespace, throttled: List[str]) -> Set[str]:
    fabric = f"lab:{options.rate}" + (f"/{'+'.join(throttled)}={options.slow}" if throttled else "")
    with tempfile.TemporaryDirectory() as directory:
        location_options = ["--fabric", fabric, "--hosts", ",".join(HOSTS), "--out", directory]
        run = [options.mpimeter, "run", "links", "--launches", options.launches, *location_options]
        subprocess.run(run, check=True, capture_output=True)
        output = subprocess.check_output([options.mpimeter, "show", directory, "--format", "json"])
    findings = " ".join(json.loads(output)["findings"])
    paths = re.findall(r"path between (\w) and (\w)", findings)
    return {*re.findall(r"host (\w) is slow", findings), *map("+".join, paths)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--launches", default="1")
    parser.add_argument("--rate", default="1gbit")
    parser.add_argument("--slow", default="300mbit")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mpimeter", default=Path(__file__).resolve().parent.parent / "build/bin/mpimeter")
    options = parser.parse_args()
    generator = random.Random(options.seed)
    for fault in options.faults:
        correct_count = 0
        for _ in range(options.tries):
            throttled = sorted(generator.sample(HOSTS, FAULTS[fault]))
            named = find_outliers(options, throttled)
            if named == {"+".join(throttled)} - {""}:
                correct_count += 1
            else:
                print(f"throttled {'+'.join(throttled) or 'nothing'}, named {', '.join(named) or 'nothing'}")
        print(f"fault {fault}: right in {correct_count} of {options.tries}", flush=True)


if __name__ == "__main__":
    main()

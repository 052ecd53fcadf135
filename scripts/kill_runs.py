"""kill_runs.py MPIMETER COUNT [SEED]: ends runs at random moments, and checks that nothing finished is lost.

Each signal targets the driver, the launcher or a rank. Afterwards the run must open, hold every launch
stored before, and have left no process. It is then resumed, until it is complete.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAUNCHES = 12
SWEEP = ["pingpong", "--fabric", "shm", "--sizes", "8,64K", "--launches", str(LAUNCHES)]


def find_run_processes(run: Path) -> list[int]:
    """The launcher and the ranks: their arguments name the run's scratch directory."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if f"{run}/scratch".encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            pass
    return found


def wait_for_processes(run: Path, seconds: float = 10) -> bool:
    deadline = time.monotonic() + seconds
    while find_run_processes(run) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not find_run_processes(run)


def read_launch_lines(run: Path) -> list[bytes]:
    path = run / "launches.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def kill_run(program: str, run: Path, rng: random.Random) -> None:
    arguments = ["--resume", str(run)] if run.exists() else [*SWEEP, "--out", str(run)]
    driver = subprocess.Popen(
        [program, "run", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not (run / "scratch").exists() and driver.poll() is None:
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.3))
    before = read_launch_lines(run)
    process_ids = find_run_processes(run)
    if process_ids and rng.random() < 0.4:
        try:
            os.kill(rng.choice(process_ids), signal.SIGKILL)
        except ProcessLookupError:
            pass
        time.sleep(rng.uniform(0, 0.1))
    driver.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
    driver.wait()
    if not wait_for_processes(run):
        sys.exit(f"processes {find_run_processes(run)} were left running")
    if read_launch_lines(run)[: len(before)] != before:
        sys.exit("a stored launch was lost")
    if before:
        subprocess.run([program, "show", run], check=True, capture_output=True)


def resume_and_verify_run(program: str, run: Path) -> None:
    before = read_launch_lines(run)
    subprocess.run([program, "run", "--resume", run], check=True, capture_output=True)
    launches = [json.loads(line) for line in read_launch_lines(run)]
    succeeded = [launch for launch in launches if all("median" in point for point in launch["points"])]
    sampled = {json.loads(line)["launch"] for line in (run / "samples.jsonl").read_text().splitlines()}
    if read_launch_lines(run)[: len(before)] != before or sorted(launch["round"] for launch in succeeded) != [
        *range(LAUNCHES)
    ]:
        sys.exit("the resumed run does not hold each launch once")
    if not sampled >= {launch["id"] for launch in succeeded}:
        sys.exit("a launch lost its samples")


def main(program: str, count: str, seed: str = "1") -> None:
    rng = random.Random(int(seed))
    kills = 0
    while kills < int(count):
        with tempfile.TemporaryDirectory() as directory:
            run = Path(directory) / "run"
            while kills < int(count) and len(read_launch_lines(run)) < LAUNCHES - 3:
                kill_run(program, run, rng)
                kills += 1
            resume_and_verify_run(program, run)
    print(f"{kills} kills: no finished launch lost, no process left, every run resumed")


if __name__ == "__main__":
    main(*sys.argv[1:])

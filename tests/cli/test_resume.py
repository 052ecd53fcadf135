"""Interrupted runs keep their finished launches, and can be resumed."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, read_rows, run_mpimeter
from runs import make_launch, make_point, write_run

SMALL = ["pingpong", "--fabric", "shm", "--sizes", "8"]


def get_launch_counts(run):
    return {row["launches"] for row in read_rows(run)}


@pytest.mark.serial
def test_random_kills_lose_no_finished_launch():
    subprocess.run([sys.executable, ROOT / "scripts/kill_runs.py", PROGRAM, "6"], check=True)


@pytest.mark.serial
def test_timed_out_launch_is_killed_with_children_and_resumed():
    Path("job").write_text("#!/bin/sh\n[ -e hung ] && exit\nsleep 600 &\necho $! > hung\nwait\n")
    Path("job").chmod(0o755)
    process = run_mpimeter(
        "run", "--ranks", 1, "--launches", 2, "--timeout", 1.5, "--out", "r", "--", "./job", status=4
    )
    assert "timed out after 1.5 s" in process.stderr and "--resume r" in process.stderr
    assert not Path("/proc", Path("hung").read_text().strip()).exists()
    assert "incomplete" in run_mpimeter("show", "r").stdout and get_launch_counts("r") == {"1"}
    run_mpimeter("run", "--resume", "r", "--timeout", 60)
    assert "incomplete" not in run_mpimeter("show", "r").stdout and get_launch_counts("r") == {"2"}


def test_launcher_that_hangs_on_sigterm_does_not_outlive_a_killed_driver():
    Path("mpirun").write_text("#!/bin/sh\ntrap '' TERM\necho $$ > pid\nmv pid launcher\nexec sleep 60\n")
    Path("mpirun").chmod(0o755)
    driver = subprocess.Popen([PROGRAM, "run", *SMALL], env={**os.environ, "MPIMETER_MPIRUN": "./mpirun"})
    while not Path("launcher").exists() and driver.poll() is None:
        time.sleep(0.01)
    launcher = Path("/proc", Path("launcher").read_text().strip(), "exe")  # a zombie has none
    time.sleep(0.3)
    assert launcher.exists()
    driver.kill()
    deadline = time.monotonic() + 30
    while launcher.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert driver.wait() == -9 and not launcher.exists()


def test_truncated_lines_are_dropped_on_resume():
    run_mpimeter("run", *SMALL, "--launches", 2, "--out", "r")
    for name in ["run", "launches"]:
        path = Path(f"r/{name}.jsonl")
        path.write_bytes(path.read_bytes()[:-9])
    assert get_launch_counts("r") == {"1"}
    run_mpimeter("run", "--resume", "r")
    assert get_launch_counts("r") == {"2"}
    assert [json.loads(line)["launch"] for line in open("r/samples.jsonl")] == [1, 2]


def test_run_whose_suite_changed_is_not_resumed():
    Path("my.suite").write_text("--ranks 1 --launches 1 -- false\n")
    run_mpimeter("run", "my.suite", "--out", "r", status=4)
    Path("my.suite").write_text("--ranks 1 --launches 1 -- true\n")
    assert "cannot be resumed" in run_mpimeter("run", "--resume", "r", status=2).stderr


def test_concurrent_runs_use_separate_directories():
    Path("job").write_text("#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done\n")
    Path("job").chmod(0o755)
    command = [PROGRAM, "run", "--ranks", "1", "--launches", "1", "--timeout", "60", "--", "./job"]
    both = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    try:
        while len(list(Path().glob("results/*/scratch"))) < 2 and all(run.poll() is None for run in both):
            time.sleep(0.01)
        first = next(Path("results").iterdir())
        assert "another mpimeter is writing" in run_mpimeter("run", "--resume", first, status=2).stderr
    finally:
        Path("go").touch()
        assert [run.wait() for run in both] == [0, 0]
    assert [get_launch_counts(run) for run in Path("results").iterdir()] == [{"1"}, {"1"}]


def run_on_small_disk(size, script):
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("namespaces are forbidden here")
    Path("disk").mkdir()
    script = f"mount -t tmpfs -o size={size} none disk && {script}"
    return subprocess.run(
        [*private, "sh", "-c", script, PROGRAM], capture_output=True, text=True, timeout=100
    )


def test_full_disk_keeps_the_finished_launches():
    process = run_on_small_disk(
        "32k",
        f'"$0" run {" ".join(SMALL)} --budget 0.02 --launches 99 --out disk/r; '
        "echo $? > code; cp -r disk/r r",
    )
    assert Path("code").read_text() == "4\n" and "No space left" in process.stderr
    assert 1 <= int(get_launch_counts("r").pop()) < 99 and "incomplete" in run_mpimeter("show", "r").stdout


def test_full_disk_preserves_previous_output():
    Path("words").write_text(" ".join(f"w{i}" for i in range(50000)))
    process = run_on_small_disk(
        "64k",
        'echo old > disk/out; "$0" app wordcount words --ranks 2 --out disk/out; '
        "echo $?; ls -A disk; cat disk/out",
    )
    assert process.stdout == "4\nout\nold\n"
    assert process.stderr == "mpimeter: cannot write disk/out: No space left on device\n"


def test_run_killed_before_its_header_can_be_restarted():
    Path("r").mkdir()
    for name in ["launches", "samples", "run"]:
        Path(f"r/{name}.jsonl").touch()
    assert "start it again" in run_mpimeter("run", "--resume", "r", status=2).stderr
    run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "true")
    assert get_launch_counts("r") == {"1"}


def test_shorter_retry_keeps_finished_points():
    failed = [make_point(size, error="timed out") for size in (8, 16)]
    tries = [failed, [make_point(8, 1.0), failed[1]], failed]
    write_run("r", [make_launch(points, job=0, round=0) for points in tries], complete=False)
    assert [(row["bytes"], row["launches"], row["failed"]) for row in read_rows("r")] == [("8", "1", "0")]
    write_run(
        "damaged", [make_launch(points, job=0, round=0) for points in (failed, [make_point(8, median=-1)])]
    )
    assert "line 2 is damaged" in run_mpimeter("show", "damaged", status=2).stderr

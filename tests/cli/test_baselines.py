"""The store of named baselines: what it deletes, and what survives a kill or a second writer."""

import itertools
import json
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, run_mpimeter
from runs import make_sweep_launches, write_run

STORE = Path("results/baselines")
BASELINE = STORE / "night"
MARKER = "An mpimeter baseline. Each folder here is an accepted run.\n"


def make_run(day: int, directory: Path | None = None) -> Path:
    started = f"2027-01-{day:02}T10:00:00Z"
    return write_run(directory or f"day-{day}", make_sweep_launches({8: 1e-6}), started=started)


def write_legacy_baseline(directory: Path, *days: int) -> None:
    """As release 0.2.0 stored it."""
    for day in days:
        make_run(day, directory / f"2027-01-{day:02}T100000-1")
    (directory / "baseline.txt").write_text(MARKER)


def get_days(baseline: str | Path = "night") -> list[int]:
    """The days of the runs that `compare` reads; none if there is no such baseline."""
    candidate = Path("day-31") if Path("day-31").exists() else make_run(31)
    process = run_mpimeter(
        "compare", "--baseline", baseline, "--candidate", candidate, "--format=json", status=None
    )
    if "is not a run" in process.stderr:
        return []
    return [int(re.findall(r"2027-01-(\d\d)", path)[0]) for path in json.loads(process.stdout)["baseline"]]


def list_files(directory: Path) -> list[str]:
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file())


@pytest.fixture(name="fault_environment", scope="module")
def build_fault_environment(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    library = tmp_path_factory.mktemp("preload") / "kill_at_call.so"
    source = ROOT / "tests/support/programs/kill_at_call.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


@pytest.mark.parametrize("arguments", ["remove night", "replace night day-1", "accept night day-1"])
def test_foreign_directory_with_a_baseline_txt_is_unchanged(arguments: str) -> None:
    make_run(1)
    make_run(2, BASELINE / "2027-01-02T100000-1")
    (BASELINE / "baseline.txt").write_text("my measurements\n")
    expected = list_files(STORE)
    assert "baseline" in run_mpimeter("baseline", *arguments.split(), status=2).stderr
    assert list_files(STORE) == expected


def test_replace_and_remove_keep_user_files() -> None:
    write_legacy_baseline(BASELINE, 1, 2)
    (BASELINE / "notes.md").write_text("why")
    (BASELINE / "2027-01-01T100000-1/plot.svg").write_text("<svg/>")
    make_run(3, BASELINE / "2027-01-03-100000")
    (BASELINE / "2027-01-04T100000-1").symlink_to(make_run(4).resolve())
    run_files = list_files(Path("day-4"))
    user_run_files = [f"2027-01-03-100000/{name}" for name in run_files]
    expected = ["2027-01-01T100000-1/plot.svg", *user_run_files, "notes.md"]
    assert get_days() == [1, 2, 3, 4]

    run_mpimeter("baseline", "replace", "night", make_run(5))
    run_mpimeter("baseline", "accept", "night", make_run(1))
    assert get_days() == get_days(BASELINE) == [1, 5]
    assert set(expected) < set(list_files(BASELINE)) and not (BASELINE / "2027-01-02T100000-1").exists()

    assert "did not write" in run_mpimeter("baseline", "remove", "night").stderr
    assert list_files(BASELINE) == expected and list_files(Path("day-4")) == run_files
    assert "night" not in run_mpimeter("baseline", "list").stdout


def test_notes_appended_to_the_marker_are_kept() -> None:
    write_legacy_baseline(BASELINE, 1)
    (BASELINE / "baseline.txt").write_text(MARKER + "after the firmware update\n")
    run_mpimeter("baseline", "replace", "night", make_run(2))
    run_mpimeter("baseline", "remove", "night")
    assert list_files(BASELINE) == ["baseline.txt"] and "firmware" in (BASELINE / "baseline.txt").read_text()
    assert get_days() == []


def test_replace_accepts_run_of_the_same_baseline() -> None:
    write_legacy_baseline(BASELINE, 1, 2)
    run_mpimeter("baseline", "replace", "night", BASELINE / "2027-01-02T100000-1")
    assert get_days() == [2]


@pytest.mark.parametrize(
    "arguments, old_days, new_days",
    [
        ("replace night day-3 day-4", [1, 2], [3, 4]),
        ("replace night day-3", [], [3]),
        ("accept night day-3", [1], [1, 3]),
        ("remove night", [1, 2], []),
    ],
)
def test_old_or_new_baseline_survives_a_kill_at_every_call(
    fault_environment: dict[str, str], arguments: str, old_days: list[int], new_days: list[int]
) -> None:
    make_run(3)
    make_run(4)
    make_run(5)
    states = []
    for call in itertools.count(1):
        shutil.rmtree(STORE, ignore_errors=True)
        if old_days:
            write_legacy_baseline(BASELINE, *old_days)
        process = run_mpimeter(
            "baseline", *arguments.split(), env={**fault_environment, "KILL_AT_CALL": str(call)}, status=None
        )
        states.append(get_days())
        if process.returncode != -signal.SIGKILL:
            assert process.returncode == 0, process.stderr
            break
        # The next writer builds on what survived, and cleans up.
        run_mpimeter("baseline", "accept", "night", "day-5")
        copies = sorted(int(path.name[8:10]) for path in BASELINE.iterdir() if path.is_dir())
        assert copies == states[-1] + [5], call
    assert [days for days, _ in itertools.groupby(states)] == [old_days, new_days]


def test_baseline_orphaned_by_release_0_2_0_is_read_restored_and_removed() -> None:
    write_legacy_baseline(STORE / ".old-night-77", 1, 2)
    write_legacy_baseline(STORE / ".new-night-77", 3)
    write_legacy_baseline(STORE / ".old-night-2-78", 9)
    assert get_days() == [1, 2]
    assert "night-2" in run_mpimeter("baseline", "list").stdout
    assert "restored" in run_mpimeter("baseline", "accept", "night", make_run(4)).stderr
    assert get_days() == [1, 2, 4]

    write_legacy_baseline(STORE / ".old-night-79", 5)
    assert get_days() == [1, 2, 4]
    run_mpimeter("baseline", "remove", "night")
    assert [path.name for path in STORE.iterdir()] == [".old-night-2-78"]


def test_gate_compares_with_an_orphaned_baseline_and_does_not_restart_it() -> None:
    write_legacy_baseline(STORE / ".old-night-77", 1)
    job = ("barrier", "--fabric=shm", "--ranks=2", "--launches=1", "--budget=0.001", "--retries=0")
    assert "missing" in run_mpimeter("gate", *job, "--baseline=night", "--accept", status=3).stdout
    assert get_days() == [1]


def test_concurrent_accepts_store_each_run_once() -> None:
    runs = [make_run(day) for day in range(1, 9)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda run: run_mpimeter("baseline", "accept", "night", run), runs * 2))
    assert get_days() == list(range(1, 9)) and len(list(BASELINE.glob("*/run.jsonl"))) == 8


def test_readers_see_a_whole_baseline_during_concurrent_replacements() -> None:
    groups = [[1, 2], [3, 4], [5, 6]]
    runs = [[make_run(day) for day in group] for group in groups]
    run_mpimeter("baseline", "accept", "night", *runs[0])
    assert get_days() == groups[0]

    def replace_and_read(group: list[Path]) -> list[int]:
        run_mpimeter("baseline", "replace", "night", *group)
        return get_days()

    with ThreadPoolExecutor(6) as pool:
        assert all(days in groups for days in pool.map(replace_and_read, runs * 4))


def test_baseline_commands_work_without_flock(fault_environment: dict[str, str]) -> None:
    environment = {**fault_environment, "NO_FLOCK": "1"}
    run_mpimeter("baseline", "accept", "night", make_run(1), env=environment)
    run_mpimeter("baseline", "replace", "night", make_run(2), env=environment)
    assert get_days() == [2]
    run_mpimeter("baseline", "remove", "night", env=environment)
    assert not list(STORE.iterdir())

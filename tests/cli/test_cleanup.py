"""However the driver or its launcher ends, no temporary file remains."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, run_mpimeter, wait_until


@contextmanager
def start_driver(*arguments: str | Path, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    """Runs mpimeter in its own process group, with the directory `tmp` as TMPDIR."""
    Path("tmp").mkdir()
    environment = {**os.environ, "TMPDIR": str(Path("tmp").absolute()), **variables}
    with subprocess.Popen([PROGRAM, *arguments], env=environment, start_new_session=True) as driver:
        try:
            yield driver
        finally:
            driver.kill()


@pytest.fixture(name="paused_program", scope="module")
def build_paused_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("program") / "paused"
    compiler = os.environ.get("MPICC", "mpicc")
    subprocess.run([compiler, ROOT / "tests/support/programs/paused.c", "-o", path], check=True)
    return path


@pytest.mark.parametrize("event", ["launcher killed", "launcher stopped", "driver killed", "both killed"])
@pytest.mark.serial
def test_ended_launch_leaves_no_session_directory_or_segment(event: str, paused_program: Path) -> None:
    with start_driver("run", "--ranks", "2", "--launches", "1", "--out", "r", "--", paused_program) as driver:
        wait_until(lambda: Path("pids").exists() or driver.poll() is not None)
        launcher_pid, rank_pid = map(int, Path("pids").read_text().split())
        segments = re.findall(r"/dev/shm/[^/\s]+", Path(f"/proc/{rank_pid}/maps").read_text())
        assert os.listdir("tmp")
        if event in ("launcher stopped", "both killed"):
            os.kill(launcher_pid, signal.SIGSTOP)
        if event in ("driver killed", "both killed"):
            os.killpg(driver.pid, signal.SIGKILL)
        if event == "launcher stopped":
            driver.terminate()  # ends the launch as a timeout does
        elif event != "driver killed":
            os.kill(launcher_pid, signal.SIGKILL)
        assert driver.wait(60) == (4 if event.startswith("launcher") else -signal.SIGKILL)
    wait_until(lambda: not os.listdir("tmp") and not any(map(os.path.exists, [*segments, "r/scratch"])))
    assert Path("r/run.jsonl").exists()


@pytest.mark.parametrize("options", [["--out", "out/counts.tsv"], []])
def test_killed_app_leaves_no_scratch_directory_or_preset(options: list[str]) -> None:
    Path("out").mkdir()
    Path("mpirun").write_text("#!/bin/sh\ntouch started\nexec sleep 120\n")
    Path("mpirun").chmod(0o755)
    with start_driver("app", "wordcount", "nlp-small", "--ranks", "2", *options, MPIMETER_MPIRUN="./mpirun"):
        wait_until(Path("started").exists)
        assert list(Path().glob("*/.mpimeter-*/nlp-small*/*"))
    wait_until(lambda: not os.listdir("tmp") and not os.listdir("out"))


def test_user_program_keeps_its_tmpdir_and_session_directory() -> None:
    Path("tmp").mkdir()
    Path("session").mkdir()
    session = str(Path("session").absolute())
    variables = {"TMPDIR": "tmp", "OMPI_MCA_orte_tmpdir_base": session, "PRTE_MCA_prte_tmpdir_base": session}
    script = 'touch "$TMPDIR/result"'
    run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "sh", "-c", script, env=variables)
    assert os.listdir("tmp") == ["result"]

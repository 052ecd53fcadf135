"""Settings files with a byte-order mark, pipes, /dev/stdin, and a deleted executable."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, require_variant, run_mpimeter
from resources import DRY_RUN, write_file
from runs import make_sweep_launches, write_run

SETTINGS = {
    "suite": ("# mine\nbarrier --fabric shm --ranks 3\n", ("run", "file", *DRY_RUN), "save it as UTF-8"),
    "hosts": ("a.invalid slots=2 # rack\nb.invalid\n", ("run", "barrier", "--hostfile", "file", *DRY_RUN),
              "save it as UTF-8"),
    "limits": ("pingpong bytes=8 latency <= 2 s\n", ("compare", "--candidate", "a", "--limits", "file"),
               "--limits-encoding"),
}


@pytest.mark.parametrize("text, arguments, hint", SETTINGS.values(), ids=SETTINGS)
def test_settings_accept_bom_and_crlf_and_reject_utf16_with_hint(text, arguments, hint):
    write_run("a", make_sweep_launches({8: 1.0}))
    write_file("file", text)
    clean = run_mpimeter(*arguments).stdout
    write_file("file", text.replace(" ", "\xa0").replace("\n", " \r\n").rstrip(), "utf-8-sig")
    assert run_mpimeter(*arguments).stdout == clean
    write_file("file", text, "utf-16")
    assert hint in run_mpimeter(*arguments, status=2).stderr


def test_driver_finds_data_files_after_its_executable_is_deleted():
    Path("bin").mkdir()
    Path("share").symlink_to(BUILD / "share")
    shutil.copy(BUILD / "bin/mpimeter", "bin")
    events = write_run("a", []) / "run.jsonl"
    text = events.read_text()
    events.unlink()
    os.mkfifo(events)
    report = subprocess.Popen(["bin/mpimeter", "report", "a", "--out", "report"])
    with events.open("w") as pipe:
        os.unlink("bin/mpimeter")
        pipe.write(text)
    assert report.wait() == 0


def test_dev_stdin_refers_to_driver_standard_input():
    require_variant("dedup", None)
    write_file("in/a", "cats sat the mat dogs dogs")
    write_file("in/b", "the cats mat sat dogs the")
    stop = write_file("stop", "cats\n")
    for arguments in (["wordcount"], ["dedup", "in", "--threshold=-1", "--stopwords"]):
        with open(stop) as redirected:
            process = subprocess.run(
                [PROGRAM, "app", *arguments, "/dev/stdin"], stdin=redirected, capture_output=True, text=True
            )
        assert process.stdout == run_mpimeter("app", *arguments, stop).stdout != ""
        process = subprocess.run(
            [PROGRAM, "app", *arguments, "/dev/stdin"], input="a", capture_output=True, text=True
        )
        assert process.returncode == 2 and "save it to a file first" in process.stderr


def test_named_pipe_that_would_be_read_twice_is_rejected():
    os.mkfifo("pipe")
    arguments = ("run", "value-counts", "--ranks", 1, "--input", "pipe", "--out", "run")
    assert "is a pipe" in run_mpimeter(*arguments, status=2, timeout=20).stderr
    with subprocess.Popen(["sh", "-c", r"printf 'seconds\n1\n' > pipe"]):
        assert "is a pipe" in run_mpimeter("import", "pipe", "--out", "run", status=2, timeout=20).stderr
    assert not Path("run").exists()

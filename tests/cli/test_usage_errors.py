"""A usage error prints a hint for its correction."""
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, run_mpimeter
from runs import make_sweep_launches, write_run


@pytest.mark.parametrize("call, hint", [
    ("run pingpong -np 2", "-np is unknown; options start with two plain dashes"),
    ("run pingpong —fabric shm", "two plain dashes"),
    ("run pingpong --size 8", "did you mean --sizes?"),
    ("run pingpong --fabrics shm", "did you mean --fabric?"),
    ("run pingpong --dry", "did you mean --dry-run?"),
    ("show runs/a --stat mean", "did you mean --statistic?"),
    ("run pingpong,stream", "put spaces between"),
    ("run ./program", "put -- before it"),
    ("show runs/", "holds runs; name one of those, such as runs/a"),
    ("show runs/b", "there is no such directory"),
])
def test_usage_error_suggests_correction(call, hint):
    write_run("runs/a", make_sweep_launches({8: 1.0}))
    shutil.copy(shutil.which("true"), "program")
    assert hint in run_mpimeter(*call.split(), status=2).stderr


def test_runs_after_two_dashes_and_runs_named_with_a_dash_are_read():
    write_run("-a", make_sweep_launches({8: 1.0}))
    write_run("b", make_sweep_launches({64: 1.0}))
    assert {row["bytes"] for row in read_rows("-a")} == {"8"}
    assert (
        "\npingpong,c,,shm,measured,2,1,64," in run_mpimeter("show", "--format=csv", "-a", "--", "b").stdout
    )


def test_suggested_command_is_shell_quoted():
    stderr = run_mpimeter("import", ROOT / "tests/data/logs/timings.csv", "--out", "Ann's run").stderr
    assert shlex.split(stderr.split("`")[-2]) == ["mpimeter", "show", "Ann's run"]


@pytest.mark.parametrize("overrides", [(), ("--launches", 1)])
def test_run_level_option_in_suite_is_rejected(overrides):
    Path("a.suite").write_text("pingpong --hosts a,b\n")
    stderr = run_mpimeter("run", "a.suite", "--dry-run", *overrides, status=2).stderr
    assert "line 1: --hosts applies to the whole run" in stderr


def test_preset_name_does_not_replace_missing_input_when_output_exists():
    Path("counts.tsv").write_text("old\t1\n")
    process = run_mpimeter("app", "wordcount", "books", "--out", "counts.tsv", status=2)
    assert "mpimeter generate books" in process.stderr
    assert Path("counts.tsv").read_text() == "old\t1\n"

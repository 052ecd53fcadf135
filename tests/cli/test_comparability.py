"""Results with equal names but different contents or environments are never pooled or compared."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import read_rows, require_variant, run_mpimeter
from runs import make_kernel_launches, make_sweep_launches, write_run

COUNT = ["wordcount", "--variant", "serial", "--budget", 0.001, "--no-reference"]
HOST = {"name": "a", "cpu": "Xeon"}
ENVIRONMENT = {"mpi": "Open MPI 4", "hosts": [HOST], "settings": {}, "fabric": "tcp"}


def count_launches(*runs, by):
    return {row[by]: int(row["launches"]) for row in read_rows(*runs) if row["metric"] == "time"}


def write_corpus(directory, text):
    Path(directory).mkdir(parents=True, exist_ok=True)
    Path(directory, "a.txt").write_text(text)
    return directory


def drop_last_line(path):
    Path(path).write_text("".join(Path(path).read_text().splitlines(keepends=True)[:-1]))


def test_inputs_with_equal_name_and_size_are_distinguished_by_digest():
    for run, text in (("a", "one two"), ("b", "two one"), ("c", "one two")):
        run_mpimeter(
            "run", *COUNT, "--input", write_corpus(f"{run}-home/texts", text), "--launches", 1, "--out", run
        )
    assert count_launches("a", "c", by="input") == {"texts": 2}
    counts = count_launches("a", "b", "c", by="input")
    assert sorted(counts.values()) == [1, 2] and all(name.startswith("texts #") for name in counts)
    assert "other contents" in run_mpimeter("compare", "--baseline", "a", "--candidate", "b", status=3).stdout
    shutil.copytree("a", "copy")
    assert count_launches("a", "copy", by="input") == {"texts": 1}


@pytest.mark.parametrize(
    "kind, column", [("platform", "fabric"), ("options", "parameters"), ("program", "input")]
)
def test_files_with_different_digests_share_no_baseline(kind, column):
    write_run("a", make_kernel_launches(2.0, digests={kind: "aaaaaa00"}, parameters="stopwords=s"))
    write_run("b", make_kernel_launches(1.0, ranks=2, digests={kind: "bbbbbb00"}, parameters="stopwords=s"))
    assert {name[-8:] for name in count_launches("a", "b", by=column)} == {" #aaaaaa", " #bbbbbb"}
    assert not [row for row in read_rows("a", "b") if row["metric"] == "speedup" and row["ranks"] == "2"]


@pytest.mark.parametrize(
    "change, name",
    [
        ({"mpi": "Open MPI 5"}, "MPI library"),
        ({"hosts": [{**HOST, "cpu": "EPYC"}]}, "processor"),
        ({"hosts": [HOST, {**HOST, "name": "b"}]}, "number of hosts"),
        ({"settings": {"UCX_RNDV_THRESH": "9"}}, "MCA and UCX settings"),
    ],
)
def test_runs_from_different_environments_are_labelled_by_directory(change, name):
    write_run("old", make_sweep_launches({8: 1.0}, **ENVIRONMENT))
    write_run("new", make_sweep_launches({8: 2.0}, **{**ENVIRONMENT, **change}))
    write_run("again", make_sweep_launches({8: 1.0}, **{**ENVIRONMENT, "hosts": [{**HOST, "name": "z"}]}))
    assert count_launches("old", "new", "again", by="label") == {"old": 14, "new": 7}
    text = " ".join(run_mpimeter("show", "old", "new").stdout.split())
    assert f"differ in their {name}" in text and "“new” takes 2.00×" in text


def test_resume_rejects_changed_input_or_mpi_library():
    run_mpimeter("run", *COUNT, "--input", write_corpus("texts", "one two"), "--launches", 2, "--out", "r")
    drop_last_line("r/run.jsonl")
    drop_last_line("r/launches.jsonl")
    write_corpus("texts", "two one")
    assert "its input, texts, has changed" in run_mpimeter("run", "--resume", "r", status=2).stderr
    write_corpus("texts", "one two")
    launches = Path("r/launches.jsonl")
    stored = launches.read_text()
    launches.write_text(json.dumps({**json.loads(stored), "mpi": "another"}) + "\n")
    assert "MPI library is not that of" in run_mpimeter("run", "--resume", "r", status=2).stderr
    launches.write_text(stored)
    run_mpimeter("run", "--resume", "r")
    assert count_launches("r", by="input") == {"texts": 2}


def test_resume_accepts_changed_program_only_before_first_timing():
    program = Path("job")
    program.write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "./job", status=4)
    program.write_text("#!/bin/sh\n")
    run_mpimeter("run", "--resume", "r")
    drop_last_line("r/run.jsonl")
    program.write_text("#!/bin/sh\nsleep 1\n")
    assert "its program, ./job, has changed" in run_mpimeter("run", "--resume", "r", status=2).stderr


def test_run_rejects_duplicate_file_names_and_output_inside_input():
    require_variant("dedup", "serial")
    write_corpus("a/texts", "one")
    write_corpus("b/texts", "two")
    line = "dedup --variant serial --input {} --stopwords {}/texts/a.txt\n"
    for second, status in ((("./a/texts/", "a"), 0), (("b/texts", "a"), 2), (("a/texts", "b"), 2)):
        Path("my.suite").write_text(line.format("a/texts", "a") + line.format(*second))
        process = run_mpimeter("run", "my.suite", "--dry-run", status=status)
        assert ("rename one" in process.stderr) == bool(status)
    process = run_mpimeter("run", *COUNT, "--input", "a", "--out", "a/run", status=2)
    assert "part of the input" in process.stderr and not Path("a/run").exists()


def test_input_modified_during_run_is_not_reported_as_wrong_output():
    write_corpus("texts", "one two")
    Path("my.suite").write_text(
        "wordcount --variant serial --input texts --budget 0.001 --launches 3\n"
        "--ranks 1 --launches 2 -- sh -c 'echo more >> texts/a.txt'\n"
    )
    process = run_mpimeter("run", "my.suite", "--out", "r", status=2)
    assert "changed during the run" in process.stderr and "wrong answer" not in process.stderr

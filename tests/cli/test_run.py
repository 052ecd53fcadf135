"""The driver: plans, records, output verification and usage errors."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, ROOT, read_rows, run_mpimeter

SMALL = ["pingpong", "--fabric", "shm", "--sizes", "8,4K"]


def read_records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def list_planned_jobs(*arguments):
    return [
        line[2:]
        for line in run_mpimeter("run", *arguments, "--dry-run").stdout.splitlines()
        if line[0] == "#"
    ]


def write_corpus():
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("one two two\n" * 50)
    return "texts"


def test_run_stores_samples_settings_and_placement_but_no_other_environment():
    environment = {
        "SECRET_TOKEN": "hunter2",
        "OMPI_MCA_btl": "self",
        "OMPI_MCA_pml": "ucx",
        "UCX_RNDV_THRESH": "9",
    }
    run_mpimeter("run", *SMALL, "--launches", 2, "--label", "night", "--out", "r", env=environment)
    assert sorted(os.listdir("r")) == ["launches.jsonl", "run.jsonl", "samples.jsonl"]
    assert not any("hunter2" in path.read_text() for path in Path("r").iterdir())
    header, *_, last = read_records("r/run.jsonl")
    assert (header["version"], header["label"], last["event"]) == (1, "night", "complete")
    launch = read_records("r/launches.jsonl")[0]
    assert launch["settings"]["OMPI_MCA_pml"] == "ob1" and launch["settings"]["UCX_RNDV_THRESH"] == "9"
    assert launch["hosts"][0]["kernel"] == os.uname().release and len(launch["placement"]) == 2
    if len(os.sched_getaffinity(0)) > 1:
        assert launch["placement"][0]["cpus"] != launch["placement"][1]["cpus"]
    samples = read_records("r/samples.jsonl")[0]
    assert min(samples["seconds"]) == launch["points"][0]["min"] > 0
    assert {(row["bytes"], row["launches"]) for row in read_rows("r")} == {("8", "2"), ("4096", "2")}

    before = Path("r/launches.jsonl").read_bytes()
    assert "never overwritten" in run_mpimeter("run", *SMALL, "--out", "r", status=2).stderr
    assert Path("r/launches.jsonl").read_bytes() == before


def test_every_round_runs_each_job_once_and_flags_oversubscription():
    thread_count = os.cpu_count() + 1
    arguments = [
        "--variant",
        "tuned",
        "--ranks",
        1,
        "--threads",
        f"1,{thread_count}",
        "--launches",
        2,
        "--budget",
        0.001,
    ]
    run_mpimeter("run", "wordcount", "--input", write_corpus(), *arguments, "--out", "r")
    launches = read_records("r/launches.jsonl")
    assert [launch["round"] for launch in launches] == [0, 0, 1, 1]
    for launch in launches:
        assert ("oversubscribed" in launch.get("flags", [])) == (launch["threads"] == thread_count)
        assert launch["points"][0]["bytes"] == 600
    assert len({launch["points"][0]["checksum"] for launch in launches}) == 1


def test_launch_that_fails_verification_stores_no_timing(tmp_path):
    for directory in ["bin", "libexec", "share"]:
        shutil.copytree(BUILD / directory, tmp_path / "copy" / directory)
    libexec = tmp_path / "copy/libexec/mpimeter"
    (libexec / "text").rename(libexec / "real")
    (libexec / "text").write_text(
        f'#!/bin/sh\n{libexec}/real "$@"\n'
        'for word; do case $word in output=*/answer) echo "three\t1" >> "${word#*=}";; esac; done\n'
    )
    (libexec / "text").chmod(0o755)
    arguments = [
        "run",
        "wordcount",
        "--input",
        write_corpus(),
        "--variant",
        "tuned",
        "--ranks",
        "1",
        "--launches",
        "1",
    ]
    process = subprocess.run(["copy/bin/mpimeter", *arguments, "--out", "r"], capture_output=True, text=True)
    assert process.returncode == 4 and "wrong answer" in process.stderr
    assert "median" not in read_records("r/launches.jsonl")[0]["points"][0]


@pytest.mark.parametrize("variant", ["tuned", "mpi4py"])
def test_rank_error_is_reported_when_launcher_discards_output(variant):
    Path(write_corpus(), "latin.txt").write_bytes(b"caf\xe9 noir")
    arguments = ["wordcount", "--variant", variant, "--ranks", 2]
    launcher = re.search(r"(\S+) --bind-to", run_mpimeter("run", "barrier", "--dry-run").stdout)[1]
    Path("mpirun").write_text(f'#!/bin/sh\nexec {launcher} "$@" >/dev/null 2>&1\n')
    os.chmod("mpirun", 0o755)
    process = run_mpimeter(
        "app", *arguments, "texts", "--out", "out", status=2, env={"MPIMETER_MPIRUN": "./mpirun"}
    )
    assert process.stderr.count("latin.txt") == 1 and "--encoding" in process.stderr


@pytest.mark.serial
def test_user_program_time_excludes_launch():
    subprocess.run(
        [os.environ.get("MPICC", "mpicc"), ROOT / "tests/support/programs/sleeper.c", "-o", "my"], check=True
    )
    run_mpimeter("run", "--ranks", "1,2", "--launches", 1, "--out", "r", "--", "./my", 200)
    for launch in read_records("r/launches.jsonl"):
        assert launch["variant"] == "init-to-finalize"
        assert 0.2 / launch["ranks"] <= launch["points"][0]["median"] < launch["wall"] - 0.1
    if os.cpu_count() > 1:
        assert {"speedup", "efficiency", "karp_flatt"} <= {row["metric"] for row in read_rows("r")}


def test_script_of_several_mpi_programs_is_one_launch():
    point = '{"record": "point", "bytes": 0, "seconds": [1e-6]}'
    script = f"for step in 1 2; do echo '{point}' >> $MPIMETER_RECORDS; done"
    run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "sh", "-c", script)
    assert {(row["variant"], row["launches"]) for row in read_rows("r")} == {("with-launch", "1")}


def test_unprobed_program_is_flagged_launch_included():
    process = run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "touch", "a b;$(c)")
    assert "with-launch" in process.stdout
    assert "launch-included" in read_records("r/launches.jsonl")[0]["flags"]
    assert Path("a b;$(c)").exists()


def test_command_line_overrides_suite_options():
    Path("my.suite").write_bytes(
        b"\xef\xbb\xbf# mine\r\n\r\npingpong --fabric shm --launches 3  # latency\r\n"
        b"wordcount --variant tuned --ranks 1,2 --threads 1,2 --input 'nlp-small'\r\n"
    )
    assert len(list_planned_jobs("my.suite")) == 5 and list_planned_jobs("my.suite")[0].endswith("3 launches")
    assert all(title.endswith("7 launches") for title in list_planned_jobs("my.suite", "--launches", 7))
    assert len(list_planned_jobs("my.suite", "my.suite")) == 5


def test_weak_scaling_grows_the_input_with_the_workers():
    arguments = ["--variant", "tuned", "--ranks", "1,2", "--launches", 1, "--budget", 0.001, "--no-reference"]
    run_mpimeter("run", "wordcount", "--weak", "64K", *arguments, "--out", "r")
    size = {launch["ranks"]: launch["points"][0]["bytes"] for launch in read_records("r/launches.jsonl")}
    assert size[1] == pytest.approx(65536, rel=0.05) and size[2] == pytest.approx(2 * size[1], rel=0.05)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("run pingpang", "'pingpang' is not a benchmark"),
        ("run pingpong --ranks 0", "--ranks needs whole numbers from 1"),
        ("run pingpong --ranks 4", "--ranks 4 fits none"),
        ("run pingpong --variant fortran", "no variant 'fortran'"),
        ("run pingpong --fabric string", "string"),
        ("run pingpong --sizes 8:x", "'x' is not a size"),
        ("run pingpong --launches", "--launches needs a value"),
        ("run pingpong --out=", "--out is empty"),
        ("run pingpong --colour red", "--colour is unknown"),
        ("run pingpong --hosts=-oProxyCommand", "is not a host name"),
        ("run wordcount --input absent", "cannot read the input absent"),
        ("run wordcount --input bad --launches 1", "bad/latin.txt"),
        ("run ngrams --n 0", "--n needs a whole number"),
        ("run loop.suite", "more than 8 deep"),
        ("run typo.suite", "typo.suite, line 2: --size is unknown"),
        ("run --resume bad", "bad is not a run"),
        ("run -- ./absent", "./absent is not a program"),
        ("app pingpong bad", "not a job with an answer"),
        ("app wordcount bad --out out.tsv --ranks 2", "--encoding"),
        ("app wordcount bad/latin.txt --out bad/latin.txt", "the input itself"),
        ("app wordcount bad --out absent/out.tsv", "cannot write absent/out.tsv"),
        ("measure", "'measure' is not a command"),
    ],
)
def test_usage_error_prints_one_line_and_creates_no_files(arguments, message):
    Path("bad").mkdir()
    Path("bad/latin.txt").write_bytes(b"plain " * 999 + b"caf\xe9 au lait")
    Path("loop.suite").write_text("loop.suite\n")
    Path("typo.suite").write_text("\npingpong --size 8\n")
    process = run_mpimeter(*arguments.split(), status=2)
    assert message in process.stderr and process.stderr.count("\n") == 1 and not process.stdout
    assert {path.name for path in Path().rglob("*")} <= {
        "bad",
        "latin.txt",
        "loop.suite",
        "typo.suite",
        "results",
    }


def test_app_writes_to_standard_output_and_through_a_link():
    assert (
        run_mpimeter("app", "wordcount", write_corpus(), "--variant", "serial", "--ranks", 2).stdout
        == "two\t100\none\t50\n"
    )
    Path("real").touch()
    Path("link").symlink_to("real")
    run_mpimeter("app", "wordcount", "texts", "--out", "link")
    assert Path("link").is_symlink() and Path("real").read_text() == "two\t100\none\t50\n"


def test_every_command_has_help_with_examples_and_the_driver_links_no_mpi():
    overview = run_mpimeter("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for name in [line.split()[0] for line in overview.splitlines()]:
        assert f"Examples:\n  mpimeter {name}" in run_mpimeter(name, "--help").stdout
    assert "libmpi" not in subprocess.run(["ldd", PROGRAM], capture_output=True, text=True).stdout

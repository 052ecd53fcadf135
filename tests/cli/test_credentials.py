"""Credentials stay out of runs, baselines, reports and messages. Every value here is made up."""

import shutil
import subprocess
from pathlib import Path

import pytest
from clusters import read_launches
from conftest import read_rows, run_mpimeter
from runs import make_kernel_launches, write_run

ARGUMENTS = ["--token=madeup1", "--password", "madeup2 b", "pg://ann:madeup3@db/x", "--max-tokens", "100"]
RECORDED = "./job --token=[redacted] --password [redacted] pg://ann:[redacted]@db/x --max-tokens 100"
SETTINGS = {
    "OMPI_MCA_x_password": "madeup4",
    "UCX_TOKEN": "madeup5",
    "OMPI_MCA_mca_base_env_list": "HF_TOKEN=madeup6;LEVEL=3",
    "UCX_IB_PKEY": "0x8001",
    "SERVICE_API_KEY": "madeup7",
}
# It fails, printing its credentials, while the file `fail` exists.
JOB = """#!/bin/sh
printf '%s\\n' "$@" "$UCX_TOKEN" > received
test -e fail || exit 0
echo "rejected: ${1#*=} $3 $4 $OMPI_MCA_x_password $UCX_TOKEN $HF_TOKEN $SERVICE_API_KEY"
exit 1
"""


@pytest.fixture(autouse=True)
def create_job(enter_scratch_directory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").resolve()))
    monkeypatch.delenv("MPIMETER_SECRET_KEY", raising=False)
    Path("job").write_text(JOB)
    Path("job").chmod(0o755)


def run_job(out: str, *arguments: str, **options) -> subprocess.CompletedProcess:
    return run_mpimeter(
        "run", "--ranks", 1, "--launches", 1, "--out", out, "--", "./job", *arguments, **options
    )


def assert_no_leak(*outputs: subprocess.CompletedProcess, directories: str = "") -> None:
    for process in outputs:
        assert "madeup" not in process.stdout + process.stderr
    for directory in directories.split():
        paths = list(Path(directory).rglob("*"))
        assert paths
        for path in paths:
            assert "madeup" not in path.name and (path.is_dir() or b"madeup" not in path.read_bytes()), path


def create_unredacted_run(out: str, status: int = 0) -> None:
    """As release 0.2.0 stored a run of ARGUMENTS: the names are disguised while it is measured."""
    disguises = {"token=": "nekot=", "password": "drowssap", "ann:": "nna/"}
    arguments = ARGUMENTS
    for name, disguise in disguises.items():
        arguments = [argument.replace(name, disguise) for argument in arguments]
    run_job(out, *arguments, env={"UCX_DISGUISED": "madeup5"}, status=status)
    for path in Path(out).iterdir():
        text = path.read_text().replace("UCX_DISGUISED", "UCX_TOKEN")
        for name, disguise in disguises.items():
            text = text.replace(disguise, name)
        path.write_text(text)
    assert "--token=madeup1" in Path(out, "launches.jsonl").read_text()


def test_program_gets_the_credentials_and_the_run_does_not():
    process = run_job("r", *ARGUMENTS, env=SETTINGS)
    assert Path("received").read_text().splitlines() == [*ARGUMENTS, "madeup5"]
    assert_no_leak(process, run_mpimeter("report", "r", "--out", "report"), directories="r report state")
    assert not [path for path in Path("report").rglob("*") if "token" in path.name]
    (launch,) = read_launches("r")
    assert launch["input"] == RECORDED and launch["settings"]["UCX_IB_PKEY"] == "0x8001"
    assert launch["settings"]["OMPI_MCA_mca_base_env_list"].endswith("];LEVEL=3")
    assert not any("UCX_TOKEN" in word for word in launch["command"])
    assert Path("state/mpimeter/key").stat().st_mode & 0o777 == 0o600


def test_dry_run_and_usage_errors_print_no_credentials():
    process = run_mpimeter("run", "--ranks", 1, "--dry-run", "--", "./job", *ARGUMENTS, env=SETTINGS)
    assert RECORDED in process.stdout and "UCX_IB_PKEY=0x8001" in process.stdout
    assert_no_leak(process, run_mpimeter("run", "--", "TOKEN=madeup1", "./job", status=2))


def test_failed_run_hides_echoed_credentials_and_resumes_with_them():
    Path("fail").touch()
    failed = run_job("r", *ARGUMENTS, env=SETTINGS, status=4)
    assert "rejected: [redacted] [redacted] pg://ann:[redacted]@db/x [redacted]" in failed.stderr
    assert_no_leak(failed, directories="r state")
    Path("fail").unlink()
    Path("received").unlink()
    assert_no_leak(run_mpimeter("run", "--resume", "r"), directories="r")
    assert Path("received").read_text().splitlines()[:-1] == ARGUMENTS
    assert {path.suffix for path in Path("r").iterdir()} == {".jsonl"}


def test_resume_without_key_requires_original_command():
    Path("fail").touch()
    run_job("r", *ARGUMENTS, status=4)
    Path("fail").unlink()
    shutil.rmtree("state")
    assert f"-- {RECORDED}" in run_mpimeter("run", "--resume", "r", status=2).stderr
    assert (
        "cannot be resumed" in run_mpimeter("run", "--resume", "r", "--", "./job", "other", status=2).stderr
    )
    run_mpimeter("run", "--resume", "r", "--", "./job", *ARGUMENTS)
    assert Path("received").read_text().splitlines()[:-1] == ARGUMENTS


def test_changed_credential_is_detected_by_a_digest_that_depends_on_the_key():
    run_job("first", "--token=madeup1", env={"UCX_TOKEN": "madeup1"})
    run_job("same", "--token=madeup1", env={"UCX_TOKEN": "madeup1"})
    run_job("changed", "--token=madeup2", env={"UCX_TOKEN": "madeup2"})
    run_job("other-key", "--token=madeup1", env={"UCX_TOKEN": "madeup1", "MPIMETER_SECRET_KEY": "another"})
    records = [read_launches(run)[0] for run in ["first", "same", "changed", "other-key"]]
    for field, name in [("digests", "credentials"), ("settings", "UCX_TOKEN")]:
        digests = [record[field][name] for record in records]
        assert digests[0] == digests[1] and len(set(digests)) == 3
    process = run_mpimeter("compare", "--baseline", "first", "--candidate", "changed", status=None)
    assert "UCX_TOKEN" in process.stdout and "digest of the credentials" in process.stdout
    assert_no_leak(process)


def test_commands_that_differ_only_in_a_credential_never_share_a_point():
    Path("my.suite").write_text("--ranks 1 -- ./job --token=madeup1\n--ranks 1 -- ./job --token=madeup2\n")
    process = run_mpimeter("run", "my.suite", status=2)
    assert "both recorded as ./job --token=[redacted]" in process.stderr
    assert_no_leak(process)


def test_unredacted_run_leaks_into_no_output_and_matches_a_new_run():
    create_unredacted_run("old")
    run_job("new", *ARGUMENTS, env={"UCX_TOKEN": "madeup5"})
    assert {(row["input"], row["launches"]) for row in read_rows("old", "new")} == {(RECORDED, "2")}
    outputs = [
        run_mpimeter("report", "old", "--out", "report"),
        run_mpimeter("baseline", "accept", "nightly", "old", "--baselines", "store"),
        run_mpimeter(
            "compare", "--baseline", "old", "--candidate", "new", "--report", "verdict", status=None
        ),
    ]
    assert_no_leak(*outputs, directories="report store verdict")


def test_incomplete_unredacted_run_hides_its_errors_and_resumes():
    Path("fail").touch()
    create_unredacted_run("old", status=4)
    output = run_mpimeter("show", "old", status=None)
    assert "rejected:" in output.stdout
    Path("fail").unlink()
    assert_no_leak(output, run_mpimeter("run", "--resume", "old"))
    assert Path("received").read_text().splitlines()[:-1] == ARGUMENTS


def test_stored_import_with_credentials_is_redacted_when_read_and_copied():
    fields = dict(source="imported", file="t.csv", input="db --password=madeup1", label="token=madeup2")
    write_run("old", make_kernel_launches(1.0, **fields))
    assert read_rows("old")[0]["input"].startswith("db --password=[redacted:")
    run_mpimeter("baseline", "accept", "night", "old", "--baselines", "out/store")
    run_mpimeter("report", "old", "--out", "out/page")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"madeup" in bytes(path) + path.read_bytes()]

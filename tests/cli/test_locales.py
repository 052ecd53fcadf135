"""Output does not depend on the locale."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, run_mpimeter
from resources import ONE_LAUNCH, write_file


@pytest.fixture(name="turkish_locale", scope="module")
def compile_turkish_locale(tmp_path_factory):
    """Decimal commas, an I whose lower case is no i, and a character set other than UTF-8."""
    directory = tmp_path_factory.mktemp("locales")
    if not shutil.which("localedef") or subprocess.run(
            ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", directory / "tr_TR"]).returncode:
        pytest.skip("needs the package locales")
    env = {"LOCPATH": str(directory), "LC_ALL": "tr_TR", "LANG": "tr_TR"}
    assert subprocess.check_output(["locale", "decimal_point"], env={**os.environ, **env}) == b",\n"
    return env


def test_report_is_locale_independent(turkish_locale):
    reports = []
    for env in ({"LC_ALL": "C"}, turkish_locale):
        run_mpimeter(
            "import",
            ROOT / "tests/data/logs/osu5_latency.txt",
            "--label",
            "Iğ",
            "--date",
            "2027-01-02",
            "--out",
            "a",
            env=env,
        )
        run_mpimeter("report", "a", "--out", "a/report", env=env)
        # A PDF holds the time of day, and the hidden list of files holds its checksum.
        undated = [path for path in Path("a/report").rglob("[!.]*.*") if path.suffix != ".pdf"]
        reports.append({path: path.read_bytes() for path in undated})
        shutil.rmtree("a")
    assert reports[0] == reports[1] and any(path.suffix == ".svg" for path in reports[0])


@pytest.mark.parametrize("job, variant, module", [
    ("tfidf", "tuned", "os"), ("tfidf", "mpi4py", "mpi4py"), ("corr", "frame", "os"),
    ("dedup", "pandas", "Stemmer")])
def test_kernel_output_is_locale_independent(job, variant, module, turkish_locale):
    pytest.importorskip(module)
    write_file("in/Işık", "IRIS İzmir iris café çay")
    write_file("in/z", "iris café café ÇAY İzmir")
    write_file("t.csv", "Iğ,b\n1.5,2\n2.25,3\n4,9.5\n")
    arguments = ("app", job, "t.csv" if job == "corr" else "in", "--ranks", 1)
    arguments += ("--threshold", "-1.0") if job == "dedup" else ()
    expected = run_mpimeter(*arguments, env={"LC_ALL": "C"}).stdout
    assert run_mpimeter(*arguments, "--variant", variant, env=turkish_locale).stdout == expected
    assert "." in expected


def test_python_variant_decodes_options_as_utf8_in_any_locale(turkish_locale):
    pytest.importorskip("pandas")
    table = write_file("t.csv", "Iğ,b\nç,2\nç,3\n")
    arguments = ("app", "value-counts", table, "--column", "Iğ", "--variant", "pandas")
    assert run_mpimeter(*arguments, env=turkish_locale).stdout == "ç\t2\n"


def test_python_variant_measures_in_any_locale(turkish_locale):
    pytest.importorskip("mpi4py")
    run_mpimeter(
        "run",
        "pingpong",
        "--variant",
        "c,mpi4py",
        "--fabric",
        "shm",
        "--sizes",
        "1.5K",
        *ONE_LAUNCH,
        "--out",
        "a",
        env=turkish_locale,
    )
    times = [row for row in read_rows("a") if row["metric"] == "time"]
    assert [(row["bytes"], float(row["value"]) > 0) for row in times] == [("1536", True)] * 2

import csv
import functools
import io
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

# The machine that runs the tests may be loaded; tests of the `busy-host` flag override this.
os.environ["MPIMETER_BUSY_SHARE"] = "inf"

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MPIMETER_BUILD", ROOT / "build"))
PROGRAM = BUILD / "bin/mpimeter"
requires_simgrid = pytest.mark.skipif(
    not (BUILD / "libexec/mpimeter/simulated").exists(), reason="built without SimGrid"
)
IS_SANITIZED = PROGRAM.exists() and b"__asan_init" in PROGRAM.read_bytes()
SANITIZER_SKIP_REASON = "ASan's shadow memory exceeds any memory limit"
requires_memory_limits = pytest.mark.skipif(IS_SANITIZED, reason=SANITIZER_SKIP_REASON)

# With MPIMETER_STRICT_SKIPS=1, which .ci/run sets, a skip fails unless its reason contains one of these.
ALLOWED_SKIP_REASONS = ("pyspark", "make check-huge", SANITIZER_SKIP_REASON)


def reject_unexpected_skip(report):
    if report.skipped and os.environ.get("MPIMETER_STRICT_SKIPS") == "1":
        _, _, reason = report.longrepr
        if not any(allowed.lower() in reason.lower() for allowed in ALLOWED_SKIP_REASONS):
            report.outcome = "failed"
            report.longrepr = f"{reason}: this is not in ALLOWED_SKIP_REASONS of tests/conftest.py"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    reject_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    reject_unexpected_skip((yield).get_result())


def wait_until(predicate, timeout=60):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"timed out after {timeout} s with {list(Path().rglob('*'))}"
        time.sleep(0.02)


def run_mpimeter(*arguments, status=0, env=None, timeout=120, **options):
    """Runs the program and checks its exit status, unless that is None."""
    if arguments[:1] == ("app",) and arguments[1:]:
        require_variant(
            arguments[1], arguments[arguments.index("--variant") + 1] if "--variant" in arguments else None
        )
    process = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert status is None or process.returncode == status, process.stderr + process.stdout
    return process


@functools.cache
def list_variants():
    """{benchmark: {variant: the package that it lacks, or ""}}, from `list`."""
    entries = re.findall(r"^  (\S+) .*\n +variants: (.*)", run_mpimeter("list").stdout, re.MULTILINE)
    variant = r"([^\s,]+)(?: \((?:needs (.*?)|optional)\))?"
    return {name: dict(re.findall(variant, text)) for name, text in entries}


def require_variant(benchmark, *names):
    """Skips the test if an optional package of these variants is absent. None means the first variant."""
    missing_packages = list_variants().get(benchmark, {})
    for name in names:
        if package := missing_packages.get(name or next(iter(missing_packages), None)):
            pytest.skip(f"{benchmark} needs {package}")


def read_rows(*arguments):
    """The rows of `show --format csv`."""
    return list(csv.DictReader(io.StringIO(run_mpimeter("show", *arguments, "--format", "csv").stdout)))


@pytest.fixture(autouse=True)
def enter_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=IS_SANITIZED)
def check_sanitizer_reports(tmp_path_factory, monkeypatch):
    """Fails the test if any of its processes wrote a report, whichever exit status the test expects."""
    directory = tmp_path_factory.mktemp("sanitizer")
    options = f"log_path='{directory}/report'"
    # GCC's UBSan ignores log_path beside ASan, so it aborts and ASan logs that. Some tests set LD_PRELOAD.
    monkeypatch.setenv("UBSAN_OPTIONS", f"{options}:abort_on_error=1")
    monkeypatch.setenv("ASAN_OPTIONS", f"{options}:handle_abort=1:verify_asan_link_order=0")
    yield
    if reports := [path.read_text(errors="replace") for path in directory.iterdir()]:
        pytest.fail("\n".join(reports), pytrace=False)

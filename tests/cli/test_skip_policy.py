"""Under MPIMETER_STRICT_SKIPS=1, tests/conftest.py fails every skip that it does not list."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

SOURCES = {
    "test_call.py": "def test_a(): pytest.skip('unlisted')",
    "test_mark.py": "@pytest.mark.skip(reason='unlisted')\ndef test_a(): pass",
    "test_module.py": "pytest.importorskip('absent_module')",
    "test_allowed.py": "def test_a(): pytest.skip('needs PySpark')",
}


@pytest.mark.parametrize(
    "strict, status, summary", [("0", 0, "4 skipped"), ("1", 1, "1 failed, 1 skipped, 2 errors")]
)
def test_unlisted_skip_fails_only_in_strict_mode(strict: str, status: int, summary: str) -> None:
    shutil.copy(ROOT / "tests/conftest.py", ".")
    for name, source in SOURCES.items():
        Path(name).write_text(f"import pytest\n{source}\n")
    environment = {**os.environ, "MPIMETER_STRICT_SKIPS": strict, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "--continue-on-collection-errors",
        "--basetemp=tmp",
    ]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == status and summary in process.stdout, process.stdout

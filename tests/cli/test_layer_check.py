"""scripts/check_layers.py detects each kind of violation."""
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from clusters import write_tree
from conftest import ROOT


def run_layer_check(sources: dict[str, str]) -> subprocess.CompletedProcess:
    write_tree(".", sources)
    Path("scripts").mkdir()
    script = shutil.copy(ROOT / "scripts/check_layers.py", "scripts")
    return subprocess.run([sys.executable, "-B", script], capture_output=True, text=True)


def test_downward_include_passes() -> None:
    process = run_layer_check({"harness/cli/a.c": '#include "harness/util/b.h"', "harness/util/b.h": ""})
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("sources, message", [
    ({"harness/util/a.c": '#include "harness/cli/b.h"'}, "harness/util may not depend on harness/cli"),
    ({"harness/util/a.c": '#include "harness/util/b.h"', "harness/util/b.c": '#include "harness/util/a.h"'},
     "include cycle"),
    ({"harness/cli/a.c": "json_t *object;"}, "harness/cli/a.c uses Jansson"),
    ({f"harness/storage/{index}.c": "json_t *object;" for index in range(16)}, "16 files use Jansson"),
    ({"harness/unlisted/a.c": ""}, "is in no layer"),
], ids=["upward-include", "cycle", "jansson-outside-storage", "jansson-file-count", "unknown-layer"])
def test_violation_fails_the_check(sources: dict[str, str], message: str) -> None:
    process = run_layer_check(sources)
    assert process.returncode == 1 and message in process.stderr

"""Each fuzz target accepts its seed corpus."""
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in (ROOT / "tests/fuzz").glob("fuzz_*.c"))


@pytest.fixture(name="seed_directory", scope="module")
def generate_seed_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("seeds")
    subprocess.run([sys.executable, "-B", ROOT / "tests/fuzz/seeds.py", directory], check=True)
    return directory


@pytest.mark.parametrize("target", TARGETS)
def test_fuzz_targets_replay_their_seeds(target, seed_directory):
    files = list((seed_directory / target).iterdir())
    process = subprocess.run(
        [BUILD / f"fuzz/replay-{target}", *files], capture_output=True, text=True, errors="replace"
    )
    assert process.returncode == 0 and process.stderr.count("replaying ") == len(files) > 0, process.stderr[
        -2000:
    ]

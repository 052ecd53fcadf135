"""An error on a secondary thread reaches the user with its own message."""
from pathlib import Path

import pytest
from conftest import run_mpimeter


@pytest.mark.parametrize("variant", ["tuned", "pipeline"])
@pytest.mark.parametrize("invalid_names", [["b"], ["a", "b"]])
def test_first_failing_partition_is_reported(variant: str, invalid_names: list[str]) -> None:
    text = b"alpha beta gamma\n" * 20000
    Path("corpus").mkdir()
    for name in ("a", "b"):
        Path("corpus", name).write_bytes(text + (b"\xff" if name in invalid_names else b"\n") + text)
    result = run_mpimeter(
        "app",
        "wordcount",
        "corpus",
        "--out",
        "output.tsv",
        "--variant",
        variant,
        "--ranks",
        1,
        "--threads",
        2,
        status=2,
    )
    assert f"corpus/{invalid_names[0]} is not UTF-8 at byte offset {len(text)}" in result.stderr

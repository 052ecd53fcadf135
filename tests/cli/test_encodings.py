"""UTF-16 and UTF-32 without a byte-order mark are refused, although their bytes are valid UTF-8."""

from pathlib import Path

import pytest
from conftest import run_mpimeter

ENGLISH, RUSSIAN, THAI = "the cat saw the dog\n" * 200, "мама мыла раму\n", "ภาษาไทย"


@pytest.mark.parametrize(
    "job, variant, text, encoding",
    [
        ("wordcount", "tuned", ENGLISH, "UTF-16LE"),
        ("wordcount", "pipeline", ENGLISH, "UTF-16BE"),
        ("bigrams", "allreduce", ENGLISH, "UTF-32LE"),
        ("tfidf", "serial", RUSSIAN, "UTF-32BE"),
        ("dedup", "tuned", RUSSIAN, "UTF-16LE"),
        ("wordcount", "serial", THAI, "UTF-16BE"),
        ("wordcount", "mpi4py", RUSSIAN, "UTF-16BE"),
        ("tfidf", "mpi4py", ENGLISH, "UTF-32LE"),
    ],
    ids=lambda value: value if len(value) < 12 and value.isascii() else "text",
)
def test_missing_byte_order_mark_is_rejected(job: str, variant: str, text: str, encoding: str) -> None:
    Path("books").mkdir()
    Path("books/plain.txt").write_text("plain text")
    Path("books/wide.txt").write_bytes(text.encode(encoding))
    process = run_mpimeter("app", job, "books", "--variant", variant, "--ranks", 2, "--out", "out", status=2)
    assert f"books/wide.txt looks like {encoding}" in process.stderr
    assert f"--encoding {encoding}" in process.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("variant", ["tuned", "mpi4py"])
def test_named_encoding_and_nul_separators_are_accepted(variant: str) -> None:
    Path("wide.txt").write_bytes(ENGLISH.encode("UTF-16BE"))
    options = ["--variant", variant, "--ranks", 1]
    counts = run_mpimeter("app", "wordcount", "wide.txt", "--encoding", "UTF-16BE", *options).stdout
    assert counts == "the\t400\ncat\t200\ndog\t200\nsaw\t200\n"
    Path("books").mkdir()
    for index, data in enumerate([b"ab\0cat\0" * 50, b"cat" + bytes(500), bytes(64), b"a\n" * 99 + b"\0"]):
        Path(f"books/{index}").write_bytes(data)
    assert run_mpimeter("app", "wordcount", "books", *options).stdout == "a\t99\ncat\t51\nab\t50\n"

import csv
import hashlib
import itertools
import json
import math
import re
import resource
from collections import Counter
from pathlib import Path

import numpy
import pytest
from conftest import BUILD, run_mpimeter

DESCRIPTION = json.loads((BUILD / "libexec/mpimeter/generate.json").read_text())
PRESETS = {preset["name"]: preset for preset in DESCRIPTION["presets"]}


def generate_preset(preset, *options, out="made"):
    run_mpimeter("generate", preset, "--out", out, *options)
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(Path(out).iterdir())}


def split_words(text):
    return re.sub(r"[^\w\s]", "", text.lower()).split()


def get_total_size(files):
    return sum(len(text.encode()) for text in files.values())


def test_generate_without_arguments_lists_presets():
    assert [line.split()[0] for line in run_mpimeter("generate").stdout.splitlines()] == list(PRESETS)


def test_generated_bytes_are_reproducible():
    """Runs on generated inputs are compared by preset name, so a change here makes old runs incomparable."""
    digest = hashlib.sha256()
    for name in PRESETS:
        digest.update(json.dumps(generate_preset(name, "--size", "200K", out=name)).encode())
    assert digest.hexdigest()[:16] == "3c20064f5ed0c93f"


def test_different_seed_gives_different_text():
    assert not set(generate_preset("nlp-small").values()) & set(
        generate_preset("nlp-small", "--seed", 2, out="b").values()
    )


@pytest.mark.parametrize("preset, documents", [("nlp-small", 6), ("nlp-large", 216)])
def test_corpora_have_expected_document_count_and_size(preset, documents):
    files = generate_preset(preset)
    assert len(files) == documents
    assert get_total_size(files) == pytest.approx(PRESETS[preset]["bytes"], rel=0.001)


@pytest.mark.parametrize("count", [47865, 236525, 2835000])
def test_word_counts_are_exact(count):
    preset = PRESETS[f"words-{count}"]
    files = generate_preset(preset["name"])
    assert len(files[preset["file"]].split()) == count
    assert not re.search(r"\s[^\w\s]+\s", files[preset["file"]])
    assert get_total_size(files) == pytest.approx(preset["bytes"], rel=0.02)


@pytest.mark.parametrize("preset", ["zipf", "words-47865", "articles", "table-wide"])
@pytest.mark.parametrize("requested_size", [1, 5000, 700001])
def test_output_has_requested_size(preset, requested_size):
    assert get_total_size(generate_preset(preset, "--size", requested_size)) == pytest.approx(
        requested_size, rel=0.005, abs=800
    )


def test_text_follows_zipf_and_heaps():
    text = "".join(generate_preset("zipf", "--size", "3M").values())
    tokens = split_words(text)
    ranked = Counter(tokens).most_common()
    assert {word for word, _ in ranked[:3]} == {"the", "of", "and"}
    assert 0.85 < math.log(ranked[9][1] / ranked[9999][1], 1000) < 1.25
    assert 0.5 < math.log(len(ranked) / len(set(tokens[: len(tokens) // 10])), 10) < 0.75
    assert 0.6 < len(set(zip(tokens, tokens[1:], tokens[2:]))) / len(tokens) < 0.9
    assert {"look", "looks", "looked", "looking"} <= set(tokens)
    assert all(mark in text for mark in ["? ", ", ", "“", "’s", "é", "日", "\n\n", ". The "])


@pytest.mark.parametrize("preset, requested_size, documents, copies",
                         [("books", "4M", 519, 130), ("articles", "2M", 1024, 21)])
def test_only_planted_pairs_are_correlated(preset, requested_size, documents, copies):
    files = generate_preset(preset, "--size", requested_size)
    planted = {(name, name.replace("-copy", "")) for name in files if "-copy" in name}
    assert (len(files), len(planted)) == (documents, copies)
    assert all(files[copy] != files[original] for copy, original in planted)
    bags = [Counter(split_words(text)) for text in files.values()]
    total = Counter(itertools.chain.from_iterable(bag.elements() for bag in bags))
    terms = [term for term, _ in total.most_common(1060)[60:]]
    correlations = numpy.triu(numpy.corrcoef([[bag[term] for term in terms] for bag in bags]), 1)
    names = list(files)
    for threshold in 0.8, 0.97:
        assert {(names[i], names[j]) for i, j in numpy.argwhere(correlations > threshold)} == planted


def generate_table(preset):
    rows = list(csv.reader(generate_preset(preset, "--size", "1M")["table.csv"].splitlines(), strict=True))
    assert {len(row) for row in rows} == {len(rows[0])}
    return {column[0]: column[1:] for column in zip(*rows)}


def test_long_table_is_skewed_and_has_missing_values():
    columns = generate_table("table-long")
    assert [int(number) for number in columns["id"]] == list(range(1, len(columns["id"]) + 1))
    keys = Counter(filter(None, columns["key"]))
    assert max(keys.values()) > 50 and len(keys) > 3000
    assert any('"' in note for note in columns["note"]) and any("," in note for note in columns["note"])
    assert all("" in columns[name] for name in ["key", "note", "price", "score"])
    assert min(float(score) for score in columns["score"] if score) < 0


def test_wide_table_is_correlated():
    correlations = numpy.corrcoef(
        numpy.array(list(generate_table("table-wide").values()), dtype=float)
    ) - numpy.eye(64)
    assert -0.95 < correlations.min() < -0.6 and 0.6 < correlations.max() < 0.95


def test_text_table_mixes_cases():
    titles = generate_table("table-text")["title"]
    assert any(map(str.isupper, titles)) and any(map(str.istitle, titles))


def test_output_directory_must_be_empty_or_new():
    Path("mine").mkdir()
    before = generate_preset("nlp-small", out="mine/")
    assert "not an empty directory" in run_mpimeter("generate", "zipf", "--out", "mine", status=2).stderr
    assert {path.name: path.read_text(encoding="utf-8") for path in Path("mine").iterdir()} == before
    assert generate_preset("nlp-small", out="new/parents/") == before


@pytest.mark.parametrize("exists", [False, True])
def test_failed_write_leaves_no_files(exists):
    if exists:
        Path("made").mkdir()
    process = run_mpimeter(
        "generate",
        "nlp-large",
        "--out",
        "made",
        status=4,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150000, 150000)),
    )
    assert "File too large" in process.stderr
    assert [str(path) for path in Path().rglob("*")] == ["made"] * exists


@pytest.mark.parametrize("call, message", [
    ("novels --out a", "not a preset"),
    ("zipf", "--out DIR"),
    ("--out a", "name one preset"),
    ("zipf --out a --size lots", "--size"),
    ("zipf --out a --size 0", "--size"),
    ("zipf --out a --seed -1", "--seed"),
])
def test_usage_error_prints_one_line(call, message):
    lines = run_mpimeter("generate", *call.split(), status=2).stderr.splitlines()
    assert len(lines) == 1 and message in lines[0]
    assert not list(Path().iterdir())

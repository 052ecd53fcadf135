"""`app dedup` in every variant, against a reference in exact arithmetic."""

import math
import os
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest
import text_reference
from conftest import BUILD, read_rows, require_variant, run_mpimeter

STOP = ["the", "of", "and", "dont"]
ROOTS = "connect relate run sky happy general agree caress pony ωμέγα naïve tie plaster motor size".split()
ENDINGS = ["", "", "s", "ed", "ing", "ly", "ness", "al", "ation"]
VARIANTS = [("serial", 1, 1), ("tuned", 2, 2), ("frame", 2, 1)]


def has_module(name):
    python = os.environ.get("MPIMETER_PYTHON", sys.executable)
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{name}'))"
    return subprocess.run([python, "-c", probe]).returncode == 0


def compute_expected_pairs(
    directory, threshold="0.95", top=1000, similarity="pearson", tokens="words", encoding="utf-8"
):
    stem = pytest.importorskip("Stemmer").Stemmer("porter").stemWord
    stop = set(text_reference.tokenize_text("the of and don't", tokens))
    bags = {
        name: Counter(
            stem(w) for w in text_reference.tokenize_text(text, tokens) if w not in stop and stem(w)
        )
        for name, text in text_reference.read_documents(directory, encoding).items()
    }
    totals = sum(bags.values(), Counter())
    columns = sorted(totals, key=lambda term: (-totals[term], term))[:top]
    vectors = {}
    for name, bag in bags.items():
        counts = [bag[term] for term in columns]
        if sum(map(bool, counts)) < min(5, len(columns)):
            counts = [0] * len(columns)
        vector = counts if similarity == "dot" else [count * len(counts) - sum(counts) for count in counts]
        vectors[name] = vector, sum(vector) ** 2 if similarity == "dot" else sum(x * x for x in vector)
    minimum, pairs = Fraction(threshold), []
    for (a, (left, left_square)), (b, (right, right_square)) in combinations(vectors.items(), 2):
        product, square = sum(x * y for x, y in zip(left, right)), left_square * right_square
        if bags[a] and bags[a] == bags[b]:
            pairs.append((text_reference.escape_field(a), text_reference.escape_field(b), 1))
        elif square and Fraction(product * abs(product), square) >= minimum * abs(minimum):
            pairs.append(
                (text_reference.escape_field(a), text_reference.escape_field(b), product / math.sqrt(square))
            )
    return pairs


def run_dedup(source, variant=("tuned", 2, 1), stopwords=b"the of and don't", env=None, status=0, **options):
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    if stopwords is not None:
        Path("stop.txt").write_bytes(stopwords)
        words += ["--stopwords", "stop.txt"]
    words += ["--variant", variant[0], "--ranks", variant[1], "--threads", variant[2]]
    process = run_mpimeter("app", "dedup", source, "--out", "pairs.tsv", *words, env=env, status=status)
    if status:
        assert not Path("pairs.tsv").exists()
        return process.stderr
    lines = Path("pairs.tsv").read_bytes().decode().split("\n")[:-1]
    return [(a, b, float(score)) for a, b, score in (line.split("\t") for line in lines)]


def check_dedup(source, variant, **options):
    actual, expected = run_dedup(source, variant, **options), compute_expected_pairs(source, **options)
    assert [pair[:2] for pair in actual] == [pair[:2] for pair in expected]
    assert [pair[2] for pair in actual] == pytest.approx([pair[2] for pair in expected], abs=5.1e-7)
    return actual


def write_documents(texts, encoding="utf-8"):
    for name, text in texts.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(text.encode(encoding))
    return "in"


def generate_texts(seed, count=60):
    """Copies, near copies, documents with nothing to count, and one long enough to be split among ranks."""
    rng = random.Random(seed)
    words = [root + ending for root in ROOTS for ending in ENDINGS] + STOP + ["Don't", "s", "THE,", "x-ray"]
    texts = ["", "the of s", " ".join(rng.choices(words, k=12000))]
    while len(texts) < count:
        fresh = " ".join(rng.choices(rng.sample(words, rng.randint(1, 30)), k=rng.randint(1, 80)))
        earlier = rng.choice(texts)[:600]
        texts.append(rng.choice([fresh, fresh, earlier, earlier.upper() + "\r\n" + rng.choice(words)]))
    rng.shuffle(texts)
    names = ["tab\there", "=sum", 'sub/"é"', os.fsdecode(b"bad\xff")] + [f"d{i}" for i in range(count)]
    return dict(zip(names, texts))


@pytest.mark.parametrize("variant", [*VARIANTS, ("pandas", 1, 1)], ids=lambda variant: variant[0])
@pytest.mark.parametrize(
    "options",
    [dict(threshold="0.5", top=25), dict(threshold="0.04", similarity="dot", tokens="sklearn")],
    ids=["pearson", "dot"],
)
def test_every_variant_matches_reference(variant, options):
    assert len(check_dedup(write_documents(generate_texts(1)), variant, **options)) > 20


@pytest.mark.parametrize("ranks", [4, 6])
def test_rank_grid_scores_every_pair_once(ranks):
    assert (
        len(
            check_dedup(
                write_documents(generate_texts(2, count=210)), ("tuned", ranks, 1), threshold="-1", top=8
            )
        )
        > 2000
    )


@pytest.mark.parametrize("variant", [("tuned", 3, 1), ("frame", 3, 1), ("pandas", 1, 1)], ids=lambda v: v[0])
def test_pairs_on_the_threshold_are_listed(variant):
    """With three columns, small counts often correlate by exactly 0.5 or 1; equal counts do not correlate."""
    counts = [(a, b, c) for a in range(5) for b in range(5) for c in (0, 1, 2, 4, 8)]
    source = write_documents({f"{a}{b}{c}": "x " * a + "y " * b + "z " * c for a, b, c in counts})
    for threshold in ("0.5", "1"):
        scores = [score for _, _, score in check_dedup(source, variant, threshold=threshold)]
        assert scores.count(float(threshold)) > 20


@pytest.mark.parametrize("variant", [("tuned", 3, 1), ("frame", 3, 1)], ids=lambda variant: variant[0])
@pytest.mark.parametrize("texts", [{"a": "", "b": "the of"}, {"a": "one two two"}], ids=["no-terms", "alone"])
def test_input_without_pairs_gives_empty_output(variant, texts):
    assert run_dedup(write_documents(texts), variant, threshold="-1") == []


SPLIT_VARIANTS = [("serial", 1, 1), ("tuned", 3, 2), ("frame", 3, 1), ("pandas", 1, 1)]


@pytest.mark.parametrize("variant", SPLIT_VARIANTS, ids=lambda variant: variant[0])
def test_documents_with_few_top_terms_pair_only_if_stem_counts_are_equal(variant):
    """The `long` documents are split among workers at different offsets, and have no top term."""
    rare_words = [f"rare{index}" for index in range(3000)]
    texts = {
        "common": "time alpha beta gamma delta epsilon " * 50 + "time",
        "constant1": "time alpha beta gamma delta epsilon",
        "constant2": "epsilon delta gamma beta alpha times",
        "copy1": "Ein völlig eigenständiger Bericht über Gletscher, Gletscher running",
        "copy2": "the Gletscher runs: ein völlig eigenständiger Bericht über GLETSCHER",
        "count_differs": "Ein völlig eigenständiger Bericht über Gletscher running",
        "empty1": "",
        "empty2": "the of",
        "five1": "time time alpha beta gamma delta one",
        "five2": "time time alpha beta gamma delta two",
        "four1": "time alpha alpha beta gamma three",
        "four2": "time alpha alpha beta gamma four",
        "lease": "Lease: tenant pays landlord rent on time.",
        "long1": " ".join(rare_words),
        "long2": " ".join(reversed(rare_words)),
        "long3": " ".join(rare_words[1:]),
        "recipe": "Borscht recipe: beetroot, cabbage, dill. Simmer some time.",
        "z_copy3": "run Ein völlig eigenständiger Bericht über Gletscher Gletscher",
    }
    expected = ["constant1 constant2", "copy1 copy2", "copy1 z_copy3", "copy2 z_copy3", "five1 five2"]
    expected.append("long1 long2")
    assert check_dedup(write_documents(texts), variant, top=6) == [(*pair.split(), 1) for pair in expected]


@pytest.mark.parametrize("preset, size", [("books", "6M"), ("articles", "4M")])
def test_finds_exactly_the_planted_duplicates(preset, size):
    run_mpimeter("generate", preset, "--size", size, "--out", "in")
    copies = sorted(name for name in os.listdir("in") if "-copy" in name)
    assert len(copies) > 10
    assert [pair[:2] for pair in run_dedup("in", stopwords=None)] == [
        (c, c.replace("-copy", "")) for c in copies
    ]


@pytest.mark.parametrize("variant", [("tuned", 2, 1), ("pandas", 1, 1)], ids=lambda variant: variant[0])
def test_stop_list_files_are_parsed(variant):
    source = write_documents({"a": "cat cat dog the the the don't", "b": "cat cat dog of of of", "c": "bird"})
    assert run_dedup(source, variant, stopwords=None) == [("a", "b", 1)]
    as_saved = "\ufeff# cat\r\nThe,OF | dog\r\n\r\n Don’t \r\n".encode()
    assert run_dedup(source, variant, stopwords=as_saved) == [("a", "b", 1)]
    assert run_dedup(source, variant, stopwords=b"") == []


@pytest.mark.parametrize("variant", [("tuned", 1, 1), ("pandas", 1, 1)], ids=lambda variant: variant[0])
def test_utf16_stop_list_without_byte_order_mark_is_rejected(variant):
    message = run_dedup(write_documents({"a": "x"}), variant, stopwords="the".encode("utf-16-le"), status=2)
    assert "stop.txt is not UTF-8 text at byte offset 1" in message


def test_stop_list_that_is_not_utf8_is_rejected():
    message = run_dedup(write_documents({"a": "x"}), stopwords=b"the caf\xe9 of", status=2)
    assert "stop.txt is not UTF-8 text at byte offset 7" in message


@pytest.mark.parametrize("variant", VARIANTS[1:], ids=lambda variant: variant[0])
def test_non_utf8_input_requires_encoding_option(variant):
    source = write_documents({"a": "x y y", "b": "café café x", "c": "CAFÉ x café"}, "latin-1")
    assert "--encoding" in run_dedup(source, variant, status=2)
    assert check_dedup(source, variant, encoding="latin1") == [("b", "c", 1)]


@pytest.mark.parametrize("name, value", [("threshold", "1.5"), ("top", "0"), ("similarity", "cosine")])
def test_bad_options_are_rejected(name, value):
    assert f"--{name}" in run_dedup(write_documents({"a": "x"}), status=2, **{name: value})


def test_run_checks_and_times_the_variants():
    require_variant("dedup", "tuned", "frame")
    source = write_documents(generate_texts(3))
    words = ["--variant", "tuned,frame", "--ranks", 2, "--threads", 1, "--launches", 1, "--budget", 0.01]
    run_mpimeter("run", "dedup", "--input", source, "--threshold", 0.5, *words, "--out", "run")
    timed = {(row["variant"], row["metric"]) for row in read_rows("run")}
    assert {("tuned", "time.screen"), ("tuned", "time.stem"), ("frame", "time.score")} <= timed


def test_node_local_aggregation_matches_serial_output():
    """`run` fails unless the output equals that of the serial variant."""
    require_variant("dedup", "tuned")
    if not (BUILD / "libexec/mpimeter/simulated/dedup").exists():
        pytest.skip("built without SimGrid")
    words = ["--variant", "tuned", "--fabric", "sim:crill-ib", "--ranks", 66, "--launches", 1, "--top", 25]
    run_mpimeter(
        "run",
        "dedup",
        "--input",
        write_documents(generate_texts(4)),
        "--threshold",
        0.3,
        *words,
        "--out",
        "run",
    )
    assert ("66", "time") in {(row["ranks"], row["metric"]) for row in read_rows("run")}


def test_pyspark_matches_reference():
    if not has_module("pyspark"):
        pytest.skip("MPIMETER_PYTHON names no interpreter with PySpark")
    assert (
        len(check_dedup(write_documents(generate_texts(1)), ("pyspark", 1, 2), threshold="0.5", top=25)) > 20
    )

import os
import random
import sys
import unicodedata
from pathlib import Path

import pytest
from conftest import read_rows, run_mpimeter
from text_reference import compute_expected_output, read_documents

WORDS = """the of and a I don't e.g. well-known snake_case 3.14 naïve Straße İstanbul ȺȾ ΟΔΟΣ Σ ΑΣ. ΑΣ'Α Σα
    Привет достопримечательности 日本語、です。 हिन्दी e\u0301 soft\u00adhyphen 𐐀𐐨 😀 “quoted” — \u212a""".split()
GAPS = [" "] * 8 + ["\n", "\r\n", "\t", "\0", "\u00a0", "\u3000", ", ", ".", ""]


def generate_prose(seed, words):
    rng = random.Random(seed)
    return "".join(rng.choice([*WORDS, f"w{rng.randrange(500)}"]) + rng.choice(GAPS) for _ in range(words))


def write_corpus(directory, files):
    for name, text in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(directory)


def run_app(job, source, *options, **settings):
    run_mpimeter("app", job, source, "--out", "answer.tsv", *options, **settings)
    return Path("answer.tsv").read_bytes()


def get_app_error(source, *options, job="wordcount", status=2):
    process = run_mpimeter("app", job, source, "--out", "answer.tsv", *options, status=status)
    assert not list(Path().glob("answer.tsv*"))
    assert len(process.stderr.splitlines()) == 1, process.stderr
    return process.stderr


@pytest.fixture(name="edge_case_corpus", scope="module")
def create_edge_case_corpus(tmp_path_factory):
    directory = write_corpus(
        tmp_path_factory.mktemp("awkward"),
        {
            "big.txt": generate_prose(1, 30000),
            "a/deep/er.txt": generate_prose(2, 2000),
            "a.txt": "\ufeffA byte-order mark,\r\nand CRLF\r\n",
            ".hidden": "one",
            "empty": "",
            "only marks": "... !!! \n",
            "long token": f"before {'Éx' * 35000} after {'Éx' * 35000}y end",
            "tab\there\\": "the name has a tab",
            "line\nfeed": "the name has a line feed",
            "back\\slash": "the name has a backslash",
            os.fsdecode(b"latin\xe9"): "the name is not UTF-8",
        },
    )
    os.mkfifo(directory / "fifo")
    links = {"loop": "loop", "a/up": "..", "broken": "absent", "link": "a.txt", "to fifo": "fifo"}
    for name, target in links.items():
        (directory / name).symlink_to(target)
    return directory


@pytest.mark.parametrize("job", ["wordcount", "trigrams", "tfidf"])
def test_output_is_independent_of_rank_and_thread_count(job, edge_case_corpus):
    expected = compute_expected_output(job, edge_case_corpus)
    assert run_app(job, edge_case_corpus, "--variant", "serial") == expected
    for ranks, threads in [(1, 3), (2, 1), (3, 2), (7, 1)]:
        assert run_app(job, edge_case_corpus, "--ranks", ranks, "--threads", threads) == expected, (
            ranks,
            threads,
        )


@pytest.mark.parametrize(
    "job, n, tokens",
    [("bigrams", None, "sklearn"), ("tfidf", None, "words"), ("ngrams", 1, "words"), ("ngrams", 20, "words")],
)
def test_ngram_and_token_options_match_reference(job, n, tokens, edge_case_corpus):
    options = ["--ranks", 2, "--tokens", tokens, *(["--n", n] if n else [])]
    assert run_app(job, edge_case_corpus, *options) == compute_expected_output(
        job, edge_case_corpus, n, tokens
    )


@pytest.mark.parametrize("job", ["bigrams", "tfidf"])
def test_output_is_correct_with_more_workers_than_documents_or_words(job):
    source = write_corpus("corpus", {"one.txt": "ab cd ab"}) / "one.txt"
    assert run_app(job, source, "--ranks", 3, "--threads", 4) == compute_expected_output(job, source)


@pytest.mark.parametrize("seed", range(4))
def test_tfidf_matches_reference_for_whole_and_split_documents(seed):
    rng = random.Random(seed)
    words = [f"w{i}" + "x" * rng.choice([0, 0, 30]) for i in range(300)]
    directory = Path("mix")
    directory.mkdir()
    for number in range(rng.randint(3, 150)):
        length = rng.choice([0, 1, 5, 50]) if rng.random() < 0.9 else 20_000
        (directory / f"{number}.txt").write_text(" ".join(rng.choices(words, k=length)))
    assert run_app("tfidf", directory, "--ranks", 3, "--threads", 1 + seed) == compute_expected_output(
        "tfidf", directory
    )


def test_uncached_files_match_reference():
    directory = Path("cold")
    directory.mkdir()
    for number in range(400):
        with open(directory / f"{number}.txt", "w") as file:
            print("word", number, file=file, flush=True)
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert run_app("wordcount", directory, "--ranks", 2) == compute_expected_output("wordcount", directory)


def test_ngram_spans_partitions_without_words():
    source = write_corpus("corpus", {"sparse": (" - " * 3000).join("abcdefg")})
    assert run_app("ngrams", source, "--n", 5, "--ranks", 2, "--threads", 8) == compute_expected_output(
        "ngrams", source, 5
    )


@pytest.mark.parametrize("job", ["wordcount", "bigrams", "tfidf"])
def test_files_without_words_give_empty_output(job):
    assert run_app(job, write_corpus("corpus", {"a": "", "b": "\ufeff \n"}), "--ranks", 2) == b""


@pytest.mark.parametrize("tokens", ["words", "sklearn"])
def test_case_folding_matches_python_including_final_sigma(tokens):
    # Later versions of Unicode changed the properties of some newer characters.
    stable = unicodedata.ucd_3_2_0.category
    known = [c for c in map(chr, range(sys.maxunicode)) if stable(c) == unicodedata.category(c)]
    known = [c for c in known if stable(c) not in ("Cn", "Co", "Cs") and not "\u3500" < c < "\ud700"]
    known.remove("\u0295")  # caseless since Unicode 17, which utf8proc may know before Python does
    source = write_corpus(
        "corpus", {"all": " ".join(f"{i}{c}Σ {i}a{c}Σ {i}aΣ{c}" for i, c in enumerate(known))}
    )
    expected = compute_expected_output("wordcount", source, tokens=tokens)
    assert run_app("wordcount", source, "--tokens", tokens) == expected


def test_tfidf_equals_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    source = write_corpus("corpus", {f"{i:02}.txt": generate_prose(i, 40 * i) for i in range(20)})
    texts = read_documents(source)
    vectorizer = TfidfVectorizer(smooth_idf=False, norm=None)
    scores = vectorizer.fit_transform(texts.values()).toarray()
    terms = vectorizer.get_feature_names_out()
    expected = [(name, *cell) for name, row in zip(texts, scores) for cell in zip(terms, row) if cell[1]]
    actual = [line.split("\t") for line in run_app("tfidf", source, "--ranks", 3).decode().splitlines()]
    assert [tuple(row[:2]) for row in actual] == [row[:2] for row in expected]
    assert [float(row[2]) for row in actual] == pytest.approx([row[2] for row in expected], abs=1e-6)


@pytest.mark.parametrize("encoding", ["latin1", "utf-16"])
def test_encoding_option_decodes_input(encoding):
    source = write_corpus(
        "corpus", {str(size): ("Élan déjà vu " * size).encode(encoding) for size in (3, 30000)}
    )
    expected = compute_expected_output("bigrams", source, encoding=encoding)
    assert run_app("bigrams", source, "--encoding", encoding, "--ranks", 3) == expected


@pytest.mark.parametrize("job", ["wordcount", "trigrams", "tfidf"])
def test_invalid_byte_on_the_last_rank_is_reported_once(job):
    source = write_corpus("corpus", {"good": "fine " * 20000, "worse": b"word " * 9000 + b"caf\xe9 au lait"})
    message = get_app_error(source, "--ranks", 2, job=job)
    assert "corpus/worse" in message and "offset 45003" in message and "--encoding" in message


def test_invalid_inputs_are_rejected():
    os.mkdir("nothing")
    os.mkfifo("fifo")
    assert "absent" in get_app_error("absent")
    assert "nothing" in get_app_error("nothing")
    assert "fifo" in get_app_error("fifo")
    source = write_corpus("corpus", {"a": "café"})
    assert "iconv -l" in get_app_error(source, "--encoding", "klingon")
    assert "offset 3" in get_app_error(source, "--encoding", "ascii")
    assert "--n" in get_app_error(source, "--n", 0, job="ngrams")


def test_timed_run_has_phases(edge_case_corpus):
    run_mpimeter(
        *"run bigrams --variant tuned --ranks 1 --launches 1 --out run --input".split(), edge_case_corpus
    )
    assert {"time.list", "time.count", "time.sort", "time.write"} <= {
        row["metric"] for row in read_rows("run")
    }

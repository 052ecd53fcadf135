"""The studies' designs match the reference output, and report the metrics of their studies."""
import os
import re
from pathlib import Path

import pytest
import test_text_kernels
from conftest import read_rows, run_mpimeter
from test_text_kernels import generate_prose, run_app, write_corpus
from text_reference import compute_expected_output

create_edge_case_corpus = test_text_kernels.create_edge_case_corpus
ORDERED = ["allreduce", "mpi4py"]
SCHEMES = [*ORDERED, "pipeline"]


def get_app_error(variant, source, *options, out="answer.tsv", status=2):
    process = run_mpimeter(
        "app", "wordcount", source, "--out", out, "--variant", variant, "--ranks", 2, *options, status=status
    )
    assert not list(Path().glob(f"{out}*"))
    assert len(process.stderr.splitlines()) == 1, process.stderr
    return process.stderr


@pytest.mark.parametrize("job, variant, ranks", [
    ("wordcount", "allreduce", 1), ("wordcount", "allreduce", 3), ("wordcount", "mpi4py", 2),
    ("bigrams", "allreduce", 2), ("bigrams", "mpi4py", 1),
    ("trigrams", "allreduce", 7), ("trigrams", "mpi4py", 2),
    ("tfidf", "allreduce", 1), ("tfidf", "allreduce", 3), ("tfidf", "mpi4py", 3),
])
def test_document_partitioned_variants_match_reference(job, variant, ranks, edge_case_corpus):
    assert run_app(job, edge_case_corpus, "--variant", variant, "--ranks", ranks) == compute_expected_output(
        job, edge_case_corpus
    )


@pytest.mark.parametrize("variant", ORDERED)
def test_allreduce_variants_apply_options(variant, edge_case_corpus):
    actual = run_app("ngrams", edge_case_corpus, "--variant", variant, "--n", 5, "--tokens", "sklearn")
    assert actual == compute_expected_output("ngrams", edge_case_corpus, 5, "sklearn")


@pytest.mark.parametrize("improvements, ranks, threads, queues", [
    ("all", 1, 1, 1), ("all", 1, 3, 2), ("all", 2, 2, 5), ("all", 7, 1, 2),
    ("none", 1, 1, 5), ("none", 1, 3, 3), ("none", 3, 2, 2),
    ("batching", 2, 1, 3), ("buffering", 2, 1, 1), ("overlap", 2, 2, 2), ("counts", 2, 2, 3),
])
def test_pipeline_matches_reference_for_each_configuration(
    improvements, ranks, threads, queues, edge_case_corpus
):
    options = ["--ranks", ranks, "--threads", threads, "--queues", queues, "--improvements", improvements]
    assert run_app(
        "wordcount", edge_case_corpus, "--variant", "pipeline", *options
    ) == compute_expected_output("wordcount", edge_case_corpus)


@pytest.mark.parametrize("improvements, encoding",
                         [("all", "utf-8"), ("overlap", "utf-8"), ("all", "utf-16")])
def test_overlapped_pipeline_matches_reference_over_several_rounds(improvements, encoding):
    source = write_corpus(
        "corpus", {name: (generate_prose(name, 9000) * 12).encode(encoding) for name in "abc"}
    )
    options = ["--ranks", 2, "--threads", 3, "--queues", 2, "--improvements", improvements]
    actual = run_app("wordcount", source, "--variant", "pipeline", "--encoding", encoding, *options)
    assert actual == compute_expected_output("wordcount", source, encoding=encoding)


@pytest.mark.parametrize("variant", SCHEMES)
@pytest.mark.parametrize("text", ["ab cd ab", "..."])
def test_output_is_correct_with_more_ranks_than_documents_or_words(variant, text):
    source = write_corpus("corpus", {"one.txt": text}) / "one.txt"
    Path("answer.tsv").write_text("a longer file than the output")
    assert run_app("wordcount", source, "--variant", variant, "--ranks", 3) == compute_expected_output(
        "wordcount", source
    )
    assert sorted(os.listdir()) == ["answer.tsv", "corpus"]


@pytest.mark.parametrize("variant", SCHEMES)
def test_invalid_byte_on_the_last_rank_is_reported_once(variant):
    source = write_corpus("corpus", {"good": "fine " * 200, "worse": b"word " * 90 + b"caf\xe9 au lait"})
    message = get_app_error(variant, source)
    assert "corpus/worse" in message and "offset 453" in message and "--encoding" in message


@pytest.mark.parametrize("variant", ORDERED)
def test_output_path_too_long_for_mpi_io_is_rejected(variant):
    source = write_corpus("corpus", {"a": "word"})
    deepest = "x" * (190 - len(os.getcwd()))
    os.makedirs(f"{deepest}/{'y' * 60}")
    assert "too deep for MPI-IO" in get_app_error(variant, source, out=f"{deepest}/{'y' * 60}/answer")
    run_mpimeter("app", "wordcount", source, "--out", f"{deepest}/answer", "--variant", variant, "--ranks", 2)
    assert Path(deepest, "answer").read_text() == "word\t1\n"


@pytest.mark.parametrize("variant", ORDERED)
def test_output_path_need_not_be_utf8(variant):
    source, directory = write_corpus("corpus", {"a": "word"}), Path(os.fsdecode(b"caf\xe9"))
    directory.mkdir()
    run_mpimeter(
        "app", "wordcount", source, "--out", directory / "answer", "--variant", variant, "--ranks", 1
    )
    assert (directory / "answer").read_text() == "word\t1\n"


def measure_wordcount(variant, *options):
    run_mpimeter(
        "run",
        "wordcount",
        "--variant",
        variant,
        "--input",
        "words-47865",
        "--launches",
        1,
        "--budget",
        0.001,
        "--out",
        "run",
        *options,
    )
    return {row["metric"]: float(row["value"]) for row in read_rows("run")}


def test_plain_pipeline_reports_its_stages_and_queues():
    values = measure_wordcount(
        "pipeline", "--ranks", 2, "--threads", 1, "--queues", 5, "--improvements", "none"
    )
    assert values["queue.mean"] == pytest.approx(47865 / 10)
    assert 0 < values["queue.deviation"] < values["queue.mean"]
    assert {"time.read", "time.map", "time.exchange", "time.reduce"} <= values.keys()
    assert all(values[f"{lane}.{figure}"] > 0
               for lane in ["reader", "mapper", "reducer"] for figure in ["mean", "deviation"])


def test_sending_counts_shortens_the_queues():
    run_mpimeter("generate", "words-47865", "--out", "corpus")
    values = measure_wordcount("pipeline", "--ranks", 1, "--threads", 1)
    assert values["queue.mean"] == compute_expected_output("wordcount", Path("corpus")).count(b"\n")
    assert values["queue.deviation"] == 0 and "time.stream" in values


@pytest.mark.parametrize("variant", ORDERED)
def test_allreduce_schemes_report_their_phases(variant):
    values = measure_wordcount(variant, "--ranks", 2)
    assert {"time.count", "time.allreduce", "time.write", "time.check"} <= values.keys()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_threads_of_one_rank_are_recorded_on_all_their_cpus():
    measure_wordcount("pipeline", "--ranks", 1, "--threads", 2)
    records = "".join(path.read_text() for path in Path("run").glob("*.jsonl"))
    assert re.search(r'"cpus": ?"\d+[-,]', records)

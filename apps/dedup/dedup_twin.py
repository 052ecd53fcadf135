"""dedup as one would write it with pandas, or with PySpark in local mode."""
import functools
import hashlib
import itertools
import os
import re
import sys
import tempfile
from collections import Counter, defaultdict
from typing import Any, Callable, Iterable, Iterator, Sequence, Union

import twin  # before NumPy

import numpy
import Stemmer
import text_corpus

DIRECTORY = os.path.dirname(os.path.abspath(__file__))
ROUNDING_ALLOWANCE = 1e-11  # as in job.c
MIN_TOP_TERM_COUNT = 5  # as in rows.h
BLOCK = 1024

Pair = tuple[int, int, float]
Block = tuple[Any, Any]  # documents, and their vectors


def is_dot_similarity() -> bool:
    return twin.request("param.similarity") == "dot"


def compute_cutoff() -> float:
    threshold = float(twin.request("param.threshold"))
    return threshold - ROUNDING_ALLOWANCE * (abs(threshold) if is_dot_similarity() else 1)


def read_stopwords() -> set[str]:
    path = twin.request("param.stopwords") or os.path.join(DIRECTORY, "english_stopwords.txt")
    try:
        with open(path, "rb") as file:
            text = file.read().decode()
    except OSError as error:
        raise twin.BadInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise twin.BadInput(
            f"{path} is not UTF-8 text at byte offset {error.start}; save the stop list as UTF-8"
        ) from error
    if "\0" in text:
        offset = text.encode().index(0)
        raise twin.BadInput(f"{path} is not UTF-8 text at byte offset {offset}; save the stop list as UTF-8")
    return set(text_corpus.split_tokens(re.sub("[#|][^\r\n]*|[,;]", " ", text)))


def create_stem_counter(stop: set[str]) -> Callable[[str], dict[str, int]]:
    """A function from a document's path to the counts of its stems."""
    stem = functools.lru_cache(maxsize=None)(Stemmer.Stemmer("porter", 0).stemWord)

    def count_stems(path: str) -> dict[str, int]:
        stems: dict[str, int] = Counter()
        for word, count in Counter(text_corpus.split_tokens(text_corpus.read_text(path))).items():
            if word not in stop and stem(word):
                stems[stem(word)] += count
        return stems

    return count_stems


def get_frequency_sort_key(item: tuple[str, int]) -> tuple[int, str]:
    return -item[1], item[0]


def hash_stem_counts(bag: dict[str, int]) -> bytes:
    return hashlib.blake2b(repr(sorted(bag.items())).encode(), digest_size=16).digest()


def select_pairs(min_score: float, scores: Any, firsts: Any, seconds: Any) -> list[Pair]:
    rows, columns = numpy.nonzero((scores >= min_score) & (firsts[:, None] < seconds))
    return list(zip(firsts[rows].tolist(), seconds[columns].tolist(), scores[rows, columns].tolist()))


def write_pairs(
    path: str,
    documents: Sequence[text_corpus.Document],
    pairs: Iterable[Pair],
    equal_groups: Iterable[Iterable[int]],
) -> None:
    """Each of `equal_groups` lists documents with equal stem counts, whose pairs score 1."""
    twin.phase("write")
    scores = {(first, second): score for first, second, score in pairs}
    for group in equal_groups:
        scores.update(dict.fromkeys(itertools.combinations(sorted(group), 2), 1.0))
    with twin.answer_file(path) as output:
        for (first, second), score in sorted(scores.items()):
            output.write(f"{documents[first].name}\t{documents[second].name}\t{score:.6f}\n".encode())


class Pandas(twin.Kernel):
    mpi = False
    uses_blas = True

    def setup(self) -> None:
        import pandas

        self.pandas = pandas

    def run(self, repetitions: int) -> None:
        twin.phase("list")
        documents = text_corpus.list_documents(self.input)
        twin.phase("count")
        count_stems = create_stem_counter(read_stopwords())
        bags = []
        documents_by_hash = defaultdict(list)
        for index, document in enumerate(documents):
            stem_counts = count_stems(document.path)
            bags.append(self.pandas.Series(stem_counts, dtype="int64"))
            if stem_counts:
                documents_by_hash[hash_stem_counts(stem_counts)].append(index)
        twin.phase("top")
        totals = self.pandas.concat(bags).groupby(level=0).sum().sort_values(ascending=False, kind="stable")
        top = totals.index[: int(twin.request("param.top"))]
        twin.phase("weigh")
        counts = self.pandas.DataFrame({i: bag.reindex(top, fill_value=0) for i, bag in enumerate(bags)})
        counts = counts.loc[:, (counts > 0).sum() >= min(MIN_TOP_TERM_COUNT, len(top))]
        weights = counts.div(counts.sum())
        twin.phase("score")
        scores = weights.T @ weights if is_dot_similarity() else weights.corr()
        kept = weights.columns.to_numpy()
        pairs = select_pairs(compute_cutoff(), scores.to_numpy(), kept, kept) if len(top) else []
        write_pairs(self.output, documents, pairs, documents_by_hash.values())


def read_bags(
    arguments: list[str], stop: set[str], paths: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, Union[dict[str, int], str]]]:
    """Runs in Spark's workers. Yields a bad file's error message, since Spark would wrap an exception."""
    sys.argv = arguments
    count_stems = create_stem_counter(stop)
    for document, path in paths:
        try:
            yield document, count_stems(path)
        except twin.BadInput as error:
            yield document, str(error)


def compute_weights(top: list[str], dot: bool, bags: Iterable[tuple[int, dict[str, int]]]) -> Iterator[Block]:
    """Vectors whose plain products are the scores. Those of documents without a score are NaN."""
    rows = [(document, [bag.get(stem, 0) for stem in top]) for document, bag in bags]
    for start in range(0, len(rows) if top else 0, BLOCK):
        documents, counts = map(numpy.array, zip(*rows[start : start + BLOCK]))
        counts[numpy.count_nonzero(counts, axis=1) < min(MIN_TOP_TERM_COUNT, len(top))] = 0
        vectors = counts if dot else counts - counts.mean(axis=1, keepdims=True)
        lengths = numpy.linalg.norm(vectors, ord=1 if dot else 2, axis=1, keepdims=True)
        with numpy.errstate(invalid="ignore"):
            yield documents, vectors / lengths


def compare_blocks(min_score: float, blocks: tuple[Block, Block]) -> list[Pair]:
    (firsts, left), (seconds, right) = blocks
    return select_pairs(min_score, left @ right.T, firsts, seconds) if firsts[0] < seconds[-1] else []


class Spark(twin.Kernel):
    mpi = False
    own_memory = False

    def setup(self) -> None:
        import pyspark

        conda_java = os.path.join(sys.prefix, "lib", "jvm")
        if os.path.exists(os.path.join(conda_java, "bin", "java")):
            os.environ.setdefault("JAVA_HOME", conda_java)
        # Each task is one thread, so numpy's BLAS must start no others.
        os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", OMP_NUM_THREADS="1")
        self.scratch = tempfile.TemporaryDirectory(prefix="mpimeter-spark-")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.local.dir": self.scratch.name,
            "spark.executorEnv.PYTHONPATH": DIRECTORY,
        }
        configuration = pyspark.SparkConf(loadDefaults=False).setAll(list(settings.items()))
        self.spark = pyspark.SparkContext(f"local[{self.threads}]", "dedup", conf=configuration)

    def run(self, repetitions: int) -> None:
        twin.phase("list")
        documents = text_corpus.list_documents(self.input)
        twin.phase("count")
        paths = self.spark.parallelize([(i, each.path) for i, each in enumerate(documents)], self.threads)
        bags = paths.mapPartitions(functools.partial(read_bags, sys.argv, read_stopwords())).cache()
        for message in bags.values().filter(lambda bag: isinstance(bag, str)).collect():
            raise twin.BadInput(message)
        twin.phase("top")
        totals = bags.values().flatMap(lambda bag: bag.items()).reduceByKey(lambda a, b: a + b)
        top_count = int(twin.request("param.top"))
        top = [stem for stem, _ in totals.takeOrdered(top_count, get_frequency_sort_key)]
        twin.phase("score")
        blocks = bags.mapPartitions(functools.partial(compute_weights, top, is_dot_similarity())).cache()
        cutoff = compute_cutoff()
        pairs = blocks.cartesian(blocks).flatMap(functools.partial(compare_blocks, cutoff)).collect()
        hashes = bags.filter(lambda row: bool(row[1])).map(lambda row: (hash_stem_counts(row[1]), row[0]))
        equal_groups = hashes.groupByKey().values().map(list).filter(lambda group: len(group) > 1).collect()
        bags.unpersist()
        blocks.unpersist()
        write_pairs(self.output, documents, pairs, equal_groups)

    def teardown(self) -> None:
        self.spark.stop()
        self.scratch.cleanup()


if __name__ == "__main__":
    twin.main(Spark if twin.request("variant") == "pyspark" else Pandas)

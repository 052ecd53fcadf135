"""The kernels in the tools that a user would pick instead: kernels.py PEER JOB INPUT OUTPUT."""
import sys
from itertools import combinations
from pathlib import Path
from typing import Any, Iterable, List, Tuple

WORDS_IN_TERM = {"wordcount": 1, "bigrams": 2, "trigrams": 3, "ngrams": 5}
TOP_STEMS, MIN_TOP_STEM_COUNT, THRESHOLD = 1000, 5, 0.95


def write_rows(rows: Iterable[Iterable[Any]], output: Path) -> None:
    with output.open("w", encoding="utf-8") as file:
        file.writelines("\t".join(map(str, row)) + "\n" for row in rows)


def write_matrix(names: Iterable[str], matrix: Any, output: Path) -> None:
    line = "\t".join(["%.6f"] * len(matrix))
    write_rows(
        [("", *names), *((name, line % tuple(row)) for name, row in zip(names, matrix.tolist()))], output
    )


def compute_pairwise_correlation(values: Any) -> Any:
    import numpy as np

    present = np.isfinite(values)
    if present.all():
        return np.corrcoef(values.T)
    values, present = np.where(present, values, 0), present.astype(float)
    rows, sums = present.T @ present, values.T @ present
    scatter = (values**2).T @ present - sums**2 / rows
    return (values.T @ values - sums * sums.T / rows) / np.sqrt(scatter * scatter.T)


def tokenize_with_polars(source: Path, sklearn_rule: bool = False) -> Tuple[List[str], Any]:
    """The documents' names, and a (doc, term) row for each token in reading order."""
    import polars as pl

    paths = sorted(map(str, filter(Path.is_file, source.rglob("*")))) if source.is_dir() else [str(source)]
    names = [path[len(str(source)) + 1 :] or source.name for path in paths]
    lines = pl.DataFrame({"term": [Path(path).read_bytes().decode("utf-8-sig") for path in paths]})
    lines = lines.with_row_index("doc").with_columns(pl.col("term").str.split("\n"))
    text = pl.col("term").str.to_lowercase()
    if sklearn_rule:
        tokens = text.str.extract_all(r"[\p{L}\p{N}_]{2,}")
    else:
        text = text.str.replace_all(r"[\p{P}\p{S}\p{Cf}]+", "")
        tokens = text.str.replace_all(r"[[\p{Z}\p{Cc}]&&[^ ]]", " ").str.split(" ")
    rows = lines.explode("term", empty_as_null=False).lazy().with_columns(tokens)
    return names, rows.explode("term", empty_as_null=False).filter(pl.col("term") != "")


def sort_by_count(counts: Any, column: str) -> Any:
    return counts.sort(["len", column], descending=[True, False])


def find_duplicates_with_polars(source: Path) -> Iterable[Tuple[str, str, str]]:
    """Without stop words. Each distinct word is stemmed once, and the scores are in single precision."""
    import numpy as np
    import polars as pl
    import Stemmer

    names, tokens = tokenize_with_polars(source)
    bags = tokens.group_by("doc", "term").len().collect(engine="streaming")
    stems = bags.select(pl.col("term").unique())
    stems = stems.with_columns(
        stem=pl.Series(Stemmer.Stemmer("porter", 0).stemWords(stems["term"].to_list()))
    )
    bags = bags.join(stems.filter(pl.col("stem") != ""), on="term").group_by("doc", "stem").agg(pl.sum("len"))
    top = sort_by_count(bags.group_by("stem").agg(pl.sum("len")), "stem").head(TOP_STEMS)
    # Documents with equal stem counts have equal sums of two independent 64-bit hashes, which wrap around.
    hashes = [(pl.col("stem").hash(seed) * pl.col("len")).sum().alias(f"hash{seed}") for seed in (1, 2)]
    groups = bags.group_by("doc").agg(hashes).group_by("hash1", "hash2").agg(pl.col("doc").sort())
    bags = bags.join(top.select("stem").with_row_index("column"), on="stem")
    unit = np.zeros((len(names), len(top)), "float32")
    unit[bags["doc"], bags["column"]] = bags["len"]
    unit[np.count_nonzero(unit, axis=1) < min(MIN_TOP_STEM_COUNT, len(top))] = 0
    unit -= unit.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    scores = {}
    for start in range(0, len(names), 512):
        block = unit[start : start + 512] @ unit[start:].T
        for i, j in zip(*np.nonzero(block >= THRESHOLD)):
            if i < j:
                scores[start + i, start + j] = block[i, j]
    for group in groups.filter(pl.col("doc").list.len() > 1)["doc"].to_list():
        scores.update(dict.fromkeys(combinations(group, 2), 1))
    for (first, second), score in sorted(scores.items()):
        yield names[first], names[second], f"{score:.6f}"


def run_polars(job: str, source: Path, output: Path) -> None:
    import polars as pl

    if job == "dedup":
        return write_rows(find_duplicates_with_polars(source), output)
    if job == "corr":
        table = pl.read_csv(source).select(pl.selectors.numeric())
        return write_matrix(table.columns, compute_pairwise_correlation(table.to_numpy()), output)
    if job == "value-counts":
        result = sort_by_count(pl.scan_csv(source).drop_nulls("key").group_by("key").len(), "key")
    elif job == "tfidf":
        names, tokens = tokenize_with_polars(source, sklearn_rule=True)
        score = pl.col("len") * ((len(names) / pl.len().over("term")).log() + 1)
        result = tokens.group_by("doc", "term").len().with_columns(score).sort("doc", "term")
        result = result.with_columns(doc=pl.lit(pl.Series(names)).gather("doc"))
    else:
        _, tokens = tokenize_with_polars(source)
        if (n := WORDS_IN_TERM[job]) > 1:
            term = pl.concat_str([pl.col("term").shift(-i) for i in range(n)], separator=" ")
            tokens = tokens.with_columns(term, last=pl.col("doc").shift(1 - n))
            tokens = tokens.filter(pl.col("doc") == pl.col("last"))
        result = sort_by_count(tokens.group_by("term").len(), "term")
    result.collect(engine="streaming").write_csv(
        output, separator="\t", include_header=False, quote_style="never", float_precision=6
    )


def run_duckdb(job: str, source: Path, output: Path) -> None:
    import duckdb as db

    keys = "SELECT key FROM read_csv($source, all_varchar=true) WHERE key NOTNULL"
    counts = f"SELECT key, count(*) AS n FROM ({keys}) GROUP BY key ORDER BY n DESC, key"
    db.execute(
        f"COPY ({counts}) TO $output (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '')",
        {"source": str(source), "output": str(output)},
    )


def run_pandas(job: str, source: Path, output: Path) -> None:
    import pandas as pd

    if job == "corr":
        table = pd.read_csv(source).select_dtypes("number")
        return write_matrix(table.columns, compute_pairwise_correlation(table.to_numpy(float)), output)
    counts = pd.read_csv(source, usecols=["key"], dtype=str)["key"].value_counts()
    write_rows(counts.sort_index().sort_values(ascending=False, kind="stable").items(), output)


def run_python(job: str, source: Path, output: Path) -> None:
    import text_reference

    output.write_bytes(text_reference.compute_expected_output(job, source, WORDS_IN_TERM.get(job)))


if __name__ == "__main__":
    PEERS = {"polars": run_polars, "duckdb": run_duckdb, "pandas": run_pandas, "python": run_python}
    PEERS[sys.argv[1]](sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))

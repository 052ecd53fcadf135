"""The dataframe benchmarks, and CSV files through the command line."""
import csv
import os
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import read_rows, require_variant, run_mpimeter

CLEAN = 'key,x,y\n"a, b",1.5,1234\nc,-2.25,7\nc,4,90\n'


def run_app(job, *options, ranks=2, **settings):
    run_mpimeter("app", job, "table.csv", "--out", "answer", "--ranks", ranks, *options, **settings)
    return Path("answer").read_bytes().decode()


def write_table(text, encoding="utf-8"):
    Path("table.csv").write_bytes(text.encode(encoding))


def write_rows(table):
    with open("table.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(table)


def parse_matrix(output):
    header, *lines = (line.split("\t") for line in output.splitlines())
    assert header == ["", *(line[0] for line in lines)]
    return header[1:], np.array([line[1:] for line in lines], float)


@pytest.mark.parametrize("simd, ranks", [("portable", 3), ("avx2", 2), ("avx512", 5)])
def test_quoted_rows_are_parsed_across_rank_boundaries(simd, ranks):
    """Most of the file is quoted text that itself looks like rows, so ranks start from wrong guesses."""
    rng = random.Random(ranks)
    keys = [
        rng.choice(["NA", "007", "7", "é", "", 'a"b', "x" * 40, f"k{rng.randrange(50)}"]) for _ in range(400)
    ]
    notes = ["decoy,1\n" * 3000 if i % 70 == 1 else rng.choice(["", "a,b", '"\r\n']) for i in range(400)]
    write_rows([("key", "note"), *zip(keys, notes)])
    counts = sorted(Counter(filter(None, keys)).items(), key=lambda pair: (-pair[1], pair[0]))
    expected = "".join(f"{key}\t{count}\n" for key, count in counts)
    for reading in "batches", "series":
        assert (
            run_app("value-counts", "--reading", reading, ranks=ranks, env={"MPIMETER_SIMD": simd})
            == expected
        )


def test_spreadsheet_export_matches_plain_csv():
    write_table(CLEAN)
    expected = run_app("corr"), run_app("value-counts")
    assert expected[1] == "c\t2\na, b\t1\n"
    write_table("Été;;\r\n;;\r\nkey;x;y\r\na, b;1,5;1.234\r\n\r\nc;-2,25;7\r\nc;4;90\r\n;;\r\n", "utf-16")
    assert (
        run_app("corr", "--encoding", "UTF-16"),
        run_app("value-counts", "--encoding", "UTF-16"),
    ) == expected


@pytest.mark.parametrize(
    "job, text, message",
    [
        ("value-counts", "a,b\n1,2\n", 'has no column "key"; its header names a, b'),
        ("value-counts", "key,b\n" + "x,1\n" * 500 + "y\n", "line 502 has 1 field"),
        ("corr", "a\tb\n1\t2\n2\t1,234\n", 'line 3, column b: "1,234" may have a decimal comma'),
        ("corr", "a;b\n1;2,5\n2;3.5\n3;1.234\n", 'line 4, column b: "1.234" may have a decimal point'),
        ("corr", 'a,b\n1,$2\n2,"$1,234"\n', 'line 3, column b: "$1,234" may have a decimal comma'),
        ("corr", "a,b\nm,kg\n1,2\n", 'line 2, column b: "kg" is not a number'),
    ],
)
def test_invalid_table_prints_one_error_and_writes_no_output(job, text, message):
    write_table(text)
    process = run_mpimeter("app", job, "table.csv", "--out", "answer", "--ranks", 2, status=2)
    assert process.stderr.count(message) == 1 and os.listdir() == ["table.csv"]


@pytest.mark.parametrize(
    "method, distribution, ranks",
    [("pearson", "rows", 3), ("pearson", "columns", 4), ("spearman", "rows", 2)],
)
def test_corr_handles_large_offsets_missing_values_and_late_text(method, distribution, ranks):
    rng = np.random.default_rng(1)
    values = np.round(64 * (rng.normal(size=(3000, 9)) + rng.normal(size=(3000, 1)))) / 64
    values[rng.random(values.shape) < [0, 0, 0, 0.01, 0.1, 0.5, 0.9, 0.999, 1]] = np.nan
    near = pd.DataFrame(values, columns=list("abcdefghi")).assign(flat=0.1, truth=values[:, 0] > 0)
    far = near.assign(a=near.a + 1e12, e=near.e - 1e9, late=[1] * 2999 + ["text"])
    far.to_csv("table.csv", index=False)
    names, actual = parse_matrix(
        run_app("corr", "--method", method, "--distribution", distribution, ranks=ranks)
    )
    assert names == list(near.columns)
    np.testing.assert_allclose(actual, near.corr(method), atol=1e-6)


@pytest.mark.parametrize("anomaly", ["", "text", "true", "far", "decoy"])
def test_corr_in_batches_equals_corr_of_a_frame(anomaly):
    """Each anomaly lies beyond the rows that are sampled to plan the batches."""
    rng = np.random.default_rng(2)
    values = np.round(64 * (rng.normal(size=(9000, 5)) + rng.normal(size=(9000, 1)))) / 64
    values[rng.random(values.shape) < [0, 0, 0.1, 0.9, 0]] = np.nan
    table = pd.DataFrame(values, columns=list("abcde")).assign(note="x", flat=0.1, truth=values[:, 0] > 0)
    numeric = table.drop(columns=["note", *["b"] * (anomaly in ("text", "true"))])
    if anomaly == "far":
        table["e"] = table.e.mask(table.index < 2000) + 1e12
        numeric["e"] = table.e - 1e12
    elif anomaly == "decoy":
        table.loc[4500, "note"] = "1,2,3,4,5,x,7,True\n" * 3000
    elif anomaly:
        table["b"] = [*table.b[:-1], anomaly]
    table.to_csv("table.csv", index=False)
    process = run_mpimeter("app", "corr", "table.csv", "--ranks", 2)
    names, actual = parse_matrix(process.stdout)
    assert names == list(numeric.columns) and process.stderr.count("left out as not numeric") == 1
    np.testing.assert_allclose(actual, numeric.corr(), atol=1e-6)
    if not anomaly:
        np.testing.assert_allclose(actual, parse_matrix(run_app("corr", "--holding", "frame"))[1], atol=2e-6)


@pytest.mark.parametrize("beside", ["1", "0.5"])
def test_late_decimal_comma_applies_to_whole_column(beside):
    write_table("a;b;c\n" + f"1.234;1234;{beside}\n999;999;2\n" * 300 + "2,5;2;3\n")
    assert parse_matrix(run_app("corr"))[1][0, 1] > 0.9999


def test_ambiguous_rows_produce_warnings():
    write_table("name,a,b,c\nx,(1),2,3\ny,2,1,5\nTotal,1,3,8\n")
    process = run_mpimeter("app", "corr", "table.csv", "--ranks", 1)
    assert parse_matrix(process.stdout)[0] == ["b", "c"]
    assert process.stderr.count("warning: ") == 3
    assert "2 columns left out as not numeric: name, a\n" in process.stderr
    assert 'line 2, column a: "(1)" is not a number' in process.stderr and "row of totals" in process.stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_corr_strips_uniform_units_and_reports_other_columns(ranks):
    numbers = [1234.5, -2, 1, 0.25, 7, 3000] * 20
    formatters = {
        "mass": "{} kg".format,
        "share": "{:e}%".format,
        "price": lambda x: "-" * (x < 0) + f"${abs(x):,}",
        "euros": lambda x: f"{x}\u00a0€".replace(".", ","),
        "coded": "USD {}".format,
        "wait": lambda x: f"{x} day" + "s" * (x != 1),
        "quarter": "Q{}".format,
        "date": "{:.0f} Jan 2020".format,
        "mixed": "{} m".format,
        "bare": "{}%".format,
    }
    table = [[format_value(x) for format_value in formatters.values()] for x in numbers]
    table[0][0], table[1][0], table[100][-2], table[110][-1] = "", "n/a", "5 ms", "0.4"
    write_rows([list(formatters), *table])
    process = run_mpimeter("app", "corr", "table.csv", "--ranks", ranks)
    names, matrix = parse_matrix(process.stdout)
    assert names == list(formatters)[:6] and (matrix == 1).all()
    for message in (
        "4 columns left out as not numeric: quarter, date, mixed, bare\n",
        "without the unit: mass (kg), share (%), price ($), euros (€), coded (USD), wait (days)\n",
        'line 102, column mixed: "5 ms" is not a number in m like those above it',
        "column bare: ",
    ):
        assert process.stderr.count(message) == 1


def test_all_variants_produce_equal_output():
    """`run` verifies each launch's output against that of the serial variant."""
    require_variant("corr", "frame")
    rng = random.Random(1)
    words = ["ΟΔΟΣ Σ", "İSTANBUL", "Plain", "Tab\there", "", "ẞ Ⱥ"]
    lines = [
        (rng.choice(words), rng.randrange(9), rng.choice(["", round(rng.random(), 9)])) for _ in range(900)
    ]
    write_rows([("key", "Count", "score"), *lines])
    jobs, variants = ["from-dict", "apply", "value-counts", "corr"], ["frame", "serial", "pandas"]
    options = "--input table.csv --ranks 2 --launches 1 --budget 0.001 --out run".split()
    run_mpimeter("run", *jobs, "--variant", ",".join(variants), *options)
    timed = {
        (row["benchmark"], row["variant"]) for row in read_rows("run") if row["metric"] == "time.operation"
    }
    assert timed == {(job, variant) for job in jobs for variant in variants}
    assert run_app("from-dict", "--orient", "columns") == run_app("from-dict", ranks=3)
    assert "οδος σ\t" in run_app("apply", "--distribution", "columns")

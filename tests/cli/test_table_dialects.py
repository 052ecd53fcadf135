"""Decimal marks, rows of totals, units and booleans, in every variant of the dataframe benchmarks."""
import re
from pathlib import Path

import pytest
from conftest import run_mpimeter

GERMAN = "a;b\n1.200;1\n950;2\n1.500;3\n800;4\n"
ROWS = "x,1,9\ny,5,2\nz,3,4\n"
VARIANTS = {"frame": ("--ranks", 2), "serial": (), "pandas": ()}


def run_app(job, text, variant, *options, status=0):
    Path("table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    options = ("--variant", variant, *VARIANTS[variant], *options)
    return run_mpimeter("app", job, "table.csv", *options, status=status)


def get_correlation(result):
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == ["", "a", "b"]
    return result.stdout.splitlines()[1].split("\t")[2]


@pytest.mark.parametrize("variant", VARIANTS)
def test_ambiguous_point_needs_decimal_option(variant):
    assert "--decimal" in run_app("corr", GERMAN, variant, status=2).stderr
    assert get_correlation(run_app("corr", GERMAN, variant, "--decimal", "comma")) == "-0.273760"


@pytest.mark.parametrize("text", [GERMAN.replace(";", ","), "a\tb\n" + "950\t2\n" * 300 + "1.234\t1\n"],
                         ids=["comma-separated", "beyond-the-sample"])
def test_ambiguous_point_is_rejected_in_other_layouts(text):
    assert "--decimal" in run_app("corr", text, "frame", status=2).stderr


@pytest.mark.parametrize("variant", ["frame", "pandas"])
@pytest.mark.parametrize("last_row, scaled", [("2.5;2.5", "1.2"), ("2,5;2,5", "1200")])
def test_late_decimal_mark_resolves_earlier_rows(variant, last_row, scaled):
    text = "a;b\n" + "950;950\n3;3\n" * 150 + f"1.200;{scaled}\n{last_row}\n"
    assert get_correlation(run_app("corr", text, variant)) == "1.000000"


@pytest.mark.parametrize("variant", VARIANTS)
def test_total_row_is_left_out_of_corr(variant):
    result = run_app("corr", f"n,a,b\n{ROWS}Total,9,15\n", variant)
    assert get_correlation(result) == "-0.970725" and "row of totals" in result.stderr


@pytest.mark.parametrize("variant", ["frame", "pandas"])
@pytest.mark.parametrize("text, expected", [
    (f"Sales,,\r\n,,\r\nn,a,b\r\nGrand total:,9,15\r\n{ROWS}Average,3,5\r\nMedian,3,4\r\n,,\r\n",
     "-0.970725"),
    ("a,b\n1,9 kg\n5,2 kg\n3,4 kg\nSumme,15 kg\n", "-0.970725"),
    ("n,a,b\nx,1,9\ny,5,2\nsum,3,4\n", "-0.970725"),
    ('a,b\n"$3,000",2015\n"$2,500",2017\n"$1,200,000",2021\n$250,2019\n', "0.773410"),
    ("a,b\nTrue,9\nFALSE,2\ntrue,4\n", "0.720577"),
], ids=["summary-rows", "label-in-numeric-column", "label-is-data", "currency", "booleans"])
def test_variants_read_the_same_table(variant, text, expected):
    assert get_correlation(run_app("corr", text, variant)) == expected


@pytest.mark.parametrize("variant", ["frame", "pandas"])
@pytest.mark.parametrize("last_row, message", [
    ("Total,90,150", "not the sum"), ("w,1", "line 5 has 2 fields"), ("unit,m,kg", "no column is numeric")])
def test_bad_last_row_is_rejected(variant, last_row, message):
    assert message in run_app("corr", f"n,a,b\n{ROWS}{last_row}\n", variant, status=2).stderr


@pytest.mark.parametrize("variant", ["frame", "pandas"])
def test_value_counts_omits_only_confirmed_totals(variant):
    assert run_app("value-counts", "key,n\nx,1\nx,2\ntotal,3\n", variant).stdout == "x\t2\n"
    assert run_app("value-counts", "key,n\nx,1\nx,2\ntotal,7\n", variant).stdout == "x\t2\ntotal\t1\n"


EAST, WEST = "e,1,9\ne,2,7\n", "w,3,8\nw,4,2\n"
SUBTOTALS = f"{EAST}East Total,3,16\n{WEST}West Total,7,10\n"
LONG_GROUP = (EAST + WEST) * 500
TABLES_WITH_TOTALS = {
    "footnote": f"{EAST}{WEST}Total,10,26\nSource: finance,,\n",
    **{f"label-{label}": f"{EAST}{WEST}{label},10,26\n" for label in ("Total (USD)", "All", "", "Insgesamt")},
    "margins-first": f"All,10,26\n{EAST}w,3,8\nz,4,2\n",
    "subtotals": SUBTOTALS,
    "subtotals-above": f"Company total,10,26\nEast Total,3,16\n{EAST}West Total,7,10\n{WEST}",
    "long-subtotals": f"{LONG_GROUP}Subtotal,5000,13000\n" * 2 + "Total 2024,10000,26000\n",
    "long-unlabelled": f"{LONG_GROUP},5000,13000\n",
}


@pytest.mark.parametrize("variant", ["frame", "pandas"])
@pytest.mark.parametrize("name", TABLES_WITH_TOTALS)
def test_corr_excludes_rows_that_hold_sums(variant, name):
    result = run_app("corr", "n,a,b\n" + TABLES_WITH_TOTALS[name], variant)
    assert get_correlation(result) == "-0.830455" and "row of totals" in result.stderr


@pytest.mark.parametrize("options", [("--ranks", 1), ("--ranks", 3, "--holding", "frame")])
def test_subtotals_are_excluded_at_any_rank_count(options):
    Path("table.csv").write_text("n,a,b\n" + TABLES_WITH_TOTALS["long-subtotals"])
    result = run_mpimeter("app", "corr", "table.csv", *options)
    assert get_correlation(result) == "-0.830455"
    assert re.findall(r"line (\d+) is a row of totals", result.stderr) == ["2002", "4003", "4004"]


@pytest.mark.parametrize("variant", ["frame", "pandas"])
def test_wrong_subtotal_beside_correct_ones_is_rejected(variant):
    text = f"n,a,b\n{SUBTOTALS}{EAST}North Total,1,1\n"
    assert "not the sum" in run_app("corr", text, variant, status=2).stderr


@pytest.mark.parametrize("variant", ["frame", "pandas"])
@pytest.mark.parametrize("text", [
    "key,year\nGood,2024\nPoor,2024\nAverage,2024\n",
    "key,x,returns\nAverage,9,0\nGood,1,0\nPoor,2,0\nTotal Recall,2,0\n",
    "key,stars\n" + "Good,4\nPoor,2\nAverage,3\n" * 2,
], ids=["constant-column", "zero-column", "repeated-label"])
def test_data_rows_with_summary_labels_are_kept(variant, text):
    result = run_app("value-counts", text, variant)
    assert sum(int(line.split("\t")[1]) for line in result.stdout.splitlines()) == text.count("\n") - 1
    assert "totals" not in result.stderr


@pytest.mark.parametrize("variant", ["frame", "pandas"])
def test_utf16_without_byte_order_mark_names_encoding_option(variant):
    text = f"n,a,b\n{ROWS}".encode("utf-16-le")
    assert "--encoding" in run_app("corr", text, variant, status=2).stderr
    assert get_correlation(run_app("corr", text, variant, "--encoding", "UTF-16LE")) == "-0.970725"

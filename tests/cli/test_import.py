from pathlib import Path

import pytest
from clusters import read_launches
from conftest import ROOT, read_rows, run_mpimeter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

LOGS = ROOT / "tests/data/logs"
LATENCY = (LOGS / "osu5_latency.txt").read_text()


def import_values(*arguments, out="run"):
    """{(benchmark, input, bytes, metric): value}"""
    run_mpimeter("import", *arguments, "--out", out)
    return {
        (r["benchmark"], r["input"], int(r["bytes"]), r["metric"]): float(r["value"]) for r in read_rows(out)
    }


def write_log(text, name="log.txt"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def test_osu_latency_is_imported_as_pingpong():
    values = import_values(LOGS / "osu5_latency.txt", "--fabric", "ib", "--label", "old rack")
    assert values["pingpong", "", 0, "time"] == pytest.approx(1.5e-6)
    assert values["pingpong", "", 1 << 20, "bandwidth"] == pytest.approx((1 << 20) / 95.1e-6)
    assert {(r["variant"], r["fabric"], r["source"], r["label"]) for r in read_rows("run")} == {
        ("osu", "ib", "imported", "old rack")
    }


def test_osu_bandwidth_skips_warnings_and_a_failed_row_has_no_time():
    assert import_values(LOGS / "osu7_bw_validated.txt") == pytest.approx({
        ("stream", "", 1, "time"): 0.25e-6, ("stream", "", 1, "bandwidth"): 4e6,
        ("stream", "", 1024, "time"): 0.5e-6, ("stream", "", 1024, "bandwidth"): 2048e6,
    })
    assert "validation" in read_launches("run")[0]["points"][2]["error"]


def test_bidirectional_bandwidth_counts_both_directions_and_datatypes_are_not_pooled():
    values = import_values(LOGS / "osu7_bibw_swapped.txt")
    assert values["bistream", "", 1024, "bandwidth"] == pytest.approx(4096e6)
    assert values["bistream", "", 1024, "time"] == pytest.approx(0.5e-6)
    assert values["bistream", "MPI_INT", 1024, "bandwidth"] == pytest.approx(4000e6)


def test_device_buffers_are_a_separate_input():
    log = LATENCY.replace("MPI Lat", "MPI-CUDA Lat").replace(
        "# Size", "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n# Size")
    assert {key[1] for key in import_values(write_log(log))} == {"D H"}


def test_only_pingpong_is_imported_from_imb():
    assert import_values(LOGS / "imb_several.txt") == pytest.approx({
        ("pingpong", "", 0, "time"): 1.25e-6,
        ("pingpong", "", 1024, "time"): 2e-6, ("pingpong", "", 1024, "bandwidth"): 512e6,
    })
    assert "time limit" in read_launches("run")[0]["points"][2]["error"]
    assert "skipped IMB Sendrecv" in Path("run/run.jsonl").read_text()


def test_netpipe_megabit_is_a_power_of_two():
    values = import_values(LOGS / "netpipe.txt")
    assert values["pingpong", "", 1, "time"] == pytest.approx(1.25e-7)
    assert values["pingpong", "", 1 << 20, "bandwidth"] == pytest.approx(80000 * 2**20 / 8)
    progress = "Now starting the main loop\n  0:    1024 bytes    100 times --> 3906.25 Mbps in  2.00 usec\n"
    assert import_values(write_log(progress), out="b")["pingpong", "", 1024, "time"] == pytest.approx(2e-6)


def test_each_distinct_log_table_is_one_launch():
    write_log(LATENCY + LATENCY.replace("1.50", "1.70"), "two.txt")
    write_log(LATENCY.replace("1.50", "1.90"), "one.txt")
    assert import_values("two.txt", "one.txt", "./one.txt")["pingpong", "", 0, "time"] == pytest.approx(
        1.7e-6
    )
    assert len(read_launches("run")) == 3


@pytest.mark.parametrize("prefix", ["[1,0]<stdout>:", "0: ", "\xa0 ", "\x1b[1;32m"])
def test_rank_prefixes_crlf_and_bom_are_ignored(prefix):
    log = "\ufeff" + "".join(f"{prefix}{line}\r\n" for line in LATENCY.splitlines())
    assert import_values(write_log(log)) == import_values(LOGS / "osu5_latency.txt", out="clean")


@pytest.mark.parametrize("cut", [2, 3, 4, 5, 6])
def test_truncated_row_is_skipped(cut):
    assert max(key[2] for key in import_values(write_log(LATENCY[:-cut]))) == 1024


@pytest.mark.parametrize("text, message", [
    ("", "no results"),
    ("# OSU MPI Latency Test v7.4\n# Size  Avg Latency(us)\n", "no results"),
    (LATENCY.replace("MPI Latency", "MPI Allreduce Latency"), "Allreduce"),
    (LATENCY.replace("MPI Latency", "MPI_Put Latency"), "MPI_Put"),
    ((LOGS / "imb_several.txt").read_text().replace("processes = 2", "processes = 24"), "IMB"),
    (LATENCY.replace("Latency (us)", "Latency (us)  Transmit Size"), "derived datatypes"),
    ("1 2.5 3.5\n2 4.5 6.5\n", "no results"),
    ("ranks,seconds\n", "no rows"),
    ("ranks,seconds\n1,2\n2,fast\n", "line 3"),
    ("ranks,seconds\n1,-2\n", "line 2"),
    ("ranks,seconds\n1.5,2\n", "'ranks'"),
    ("benchmark,seconds\na,1\n,2\n", "line 3"),
    (b"input,seconds\ncaf\xe9,1\n", "--encoding"),
])
def test_invalid_input_names_file_and_creates_no_run(text, message):
    error = run_mpimeter("import", LOGS / "netpipe.txt", write_log(text), "--out", "run", status=2).stderr
    assert "log.txt" in error and message in error
    assert not Path("run").exists()


def test_invalid_date_is_rejected():
    run_mpimeter("import", LOGS / "netpipe.txt", "--date", "2023-02-29", "--out", "run", status=2)
    run_mpimeter("import", LOGS / "netpipe.txt", "--date", "2024-02-29", "--out", "run")
    assert "2024-02-29T" in Path("run/run.jsonl").read_text()


def test_timings_distinguish_kernels_from_sweeps():
    values = import_values(LOGS / "timings.csv", "--source", "published")
    assert values["solver", "mesh", 5000000, "speedup"] == pytest.approx(3)
    assert {(each["benchmark"], each["kind"], each["source"]) for each in read_launches("run")} == {
        ("solver", "kernel", "published"), ("gather", "group", "published")
    }
    assert len(read_launches("run")) == 5


def test_timings_with_semicolons_and_decimal_commas_are_read():
    clean = (LOGS / "timings.csv").read_text()
    sheet = clean.replace(",", ";").replace(".", ",").replace("seconds", "Seconds").replace(";4096;", ";4K;")
    sheet = "\ufeffMessung;;;;;;\n;;;;;;\n" + sheet + "Total;;;;;;42,75\n"
    write_log(sheet.replace("\n", "\r\n"), "t.csv")
    assert import_values("t.csv") == import_values(LOGS / "timings.csv", out="clean")


def test_similar_names_and_unknown_columns_are_reported():
    table = write_log("variant,ranks,nodes,seconds\nfast,1,1,1\nFast,2,2,1\n", "t.csv")
    notes = run_mpimeter("import", table, "--out", "run").stderr
    assert "'Fast' looks like 'fast'" in notes and "'nodes'" in notes


def test_rounding_in_a_log_is_no_regression():
    for name, value in (("a", "0.11"), ("b", "0.12"), ("c", "0.14")):
        import_values(write_log(LATENCY.replace("1.50", value) * 8), out=name)
    run_mpimeter("compare", "--baseline", "a", "--candidate", "b")
    run_mpimeter("compare", "--baseline", "a", "--candidate", "c", status=1)


def test_equal_rounding_across_sizes_is_not_a_regression():
    for name, value in (("a", "0.10"), ("b", "0.11")):
        table = "# OSU MPI Latency Test\n# Size Latency (us)\n" + "".join(f"{n} {value}\n" for n in (1, 2, 4))
        import_values(write_log(table * 8), out=name)
    run_mpimeter("compare", "--baseline", "a", "--candidate", "b", status=3)  # nor is 10% ruled out


@pytest.mark.parametrize("title", ["OSU MPI_Get Latency Test v5.8", "OMB Python MPI Latency Test"])
def test_unrelated_osu_test_is_not_imported_as_pingpong(title):
    import_values(write_log(f"{LATENCY}# {title}\n# Size  Latency (us)\n0  9.00\n"))
    assert len(read_launches("run")) == 1


def test_csv_source_is_never_imported_as_measured():
    import_values(write_log("variant,source,seconds\na,simulated,1\nb,measured,1\n", "t.csv"))
    assert [each["source"] for each in read_launches("run")] == ["simulated", "imported"]


@settings(derandomize=True, max_examples=25, deadline=None, database=None,
          suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(table=st.dictionaries(st.integers(0, 1 << 32), st.integers(1, 10**9), min_size=1, max_size=8),
       noise=st.text("abc XYZ:[]#-", max_size=30))
def test_latency_table_is_parsed_despite_interleaved_warnings(tmp_path_factory, table, noise):
    body = "".join(f"{size:<10}{table[size] / 100:>18.2f}\n{noise}\n" for size in sorted(table))
    log = write_log(f"{noise}\n# OSU MPI Latency Test v7.0\n# Size  Latency (us)\n{body}")
    values = import_values(log, out=tmp_path_factory.mktemp("run"))
    assert {key[2]: value for key, value in values.items() if key[3] == "time"} == pytest.approx(
        {size: hundredths * 1e-8 for size, hundredths in table.items()}, rel=1e-9, abs=0)


@pytest.mark.parametrize("mark, seconds", [("comma", 1.2), ("point", 1200)])
def test_decimal_option_resolves_ambiguous_mark(mark, seconds):
    table = write_log('ranks,seconds\n1,"1,200"\n', "times.csv")
    assert "--decimal" in run_mpimeter("import", table, "--out", "run", status=2).stderr
    assert import_values(table, "--decimal", mark)["program", "", 0, "time"] == seconds
    assert "--decimal" in run_mpimeter("import", table, "--decimal", ",", "--out", "other", status=2).stderr

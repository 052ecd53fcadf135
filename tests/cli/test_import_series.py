"""Imports never pool different measurements, and never guess a unit or a decimal mark."""
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, run_mpimeter


def run_import(*texts, options=(), suffix=".csv", status=0):
    paths = [Path(f"input{index}{suffix}") for index in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_text(text)
    result = run_mpimeter("import", *paths, *options, "--out", "run", status=status)
    assert Path("run").exists() == (status == 0)
    return result.stderr


def get_values(metric, *columns):
    """{the columns' values, joined by "/": the metric}"""
    selected = [row for row in read_rows("run") if row["metric"] == metric]
    values = {"/".join(row[column] for column in columns): float(row["value"]) for row in selected}
    assert len(values) == len(selected)
    return pytest.approx(values, rel=1e-6, abs=0)


def format_osu_table(*results, title="MPI Latency", column="Latency (us)", comments=""):
    body = "".join(f"{1 << (10 * index)} {result:.2f}\n" for index, result in enumerate(results))
    return f"# OSU {title} Test v7.5\n{comments}# Size  {column}\n{body}"


def format_bandwidth_table(*results, title="MPI", comments=""):
    return format_osu_table(*results, title=f"{title} Bandwidth", column="Bandwidth (MB/s)",
                            comments=comments)


def format_imb_table(latency, banner=""):
    return (f"#    Intel(R) MPI Benchmarks 2021.10, MPI-1 part{banner}\n# Benchmarking PingPong \n"
            "# #processes = 2 \n  #bytes #repetitions  t[usec]  Mbytes/sec\n"
            f"  8  1000  {latency:.2f}  1.00\n")


@pytest.mark.parametrize("header, options", [
    ("processes,seconds", ()), ("num_procs,Time (s)", ()), ("NP,wall_time_s", ()),
    ("cores,elapsed", ("--column", "ranks=cores", "--column", "time=elapsed:s")),
])
def test_rank_and_time_column_aliases_are_recognized(header, options):
    run_import(f"{header}\n1,90.0\n2,48.0\n6,18.0\n", options=options)
    assert get_values("time", "ranks") == {"1": 90, "2": 48, "6": 18}
    assert get_values("speedup", "ranks") == {"1": 1, "2": 1.875, "6": 5}


def test_time_unit_comes_from_column_name():
    run_import("side,np,wall_ms\n300,1,800.0\n300,4,250.0\n900,1,9000.0\n900,4,2400.0\n")
    assert get_values("time", "parameters", "ranks") == {
        "side=300/1": 0.8, "side=300/4": 0.25, "side=900/1": 9, "side=900/4": 2.4}


def test_setting_column_splits_series():
    run_import("algo,threads,seconds\nslow,1,8.0\nslow,4,2.0\nquick,1,0.6\nquick,4,0.5\n")
    assert get_values("speedup", "parameters", "threads") == {
        "algo=slow/1": 1, "algo=slow/4": 4, "algo=quick/1": 1, "algo=quick/4": 1.2}


@pytest.mark.parametrize("name, first, second", [
    ("nodes", 1, 2), ("commit", "a1", "b2"), ("source", "lab", "cloud"), ("iteration", 100, 1000),
    ("run", "cold", "warm"), ("sleep_ms", 1, 2), ("user", "al", "bo"), ("notes", "x", "y"),
])
def test_rows_that_differ_in_any_setting_are_not_pooled(name, first, second):
    run_import(f"ranks,{name},seconds\n2,{first},1\n2,{second},9\n")
    assert get_values("time", "parameters") == {f"{name}={first}": 1, f"{name}={second}": 9}


def test_constant_column_separates_files():
    run_import("algo,ranks,seconds\nslow,1,8\n", "algo,ranks,seconds\nquick,1,2\n")
    assert get_values("time", "parameters") == {"algo=slow": 8, "algo=quick": 2}


def test_annotation_that_differs_between_files_is_rejected():
    texts = "nodes,ranks,seconds\n1,4,8\n", "nodes,ranks,seconds\n4,4,2\n"
    assert "--column series=" in run_import(*texts, status=2)
    run_import(*texts, options=("--column", "series=nodes"))
    assert get_values("time", "parameters") == {"nodes=1": 8, "nodes=4": 2}


def test_results_and_launch_numbers_are_ignored_with_notes():
    notes = run_import("run,nodes,ranks,seconds,speedup,comm_time\n"
                       "1,1,1,9,1.1,0.1\n2,1,1,11,0.9,0.2\n1,2,8,2,5,0.3\n")
    assert all(f"ignored the column '{name}'" in notes for name in ("run", "nodes", "speedup", "comm_time"))
    assert get_values("time", "parameters", "ranks", "launches") == {"/1/2": 10, "/8/1": 2}


@pytest.mark.parametrize("text, message", [
    ("nodes,seconds\n1,9\n2,5\n", "--column ranks=nodes"),
    ("ranks,energy,seconds\n1,70,9\n2,80,5\n", "--column ignore=energy"),
    ("ranks,side,seconds\n1,100,9\n2,200,18\n", "--weak"),
    ("ranks,time\n1,9\n", "--column time="),
    ("ranks,wall_s,total_ms\n1,9,9100\n", "both 'wall_s' and 'total_ms'"),
    ("1,30.0\n2,16.0\n", "header is missing"),
    ("ranks,launch,seconds\n1,1,10\n1,2,12\n1,warmup,22\n", "line 4"),
    ("threads,seconds\n1,8\n4,2\n,10\n", "line 4"),
    ("ranks,threads,seconds\n1,2,8\nthreads,ranks,seconds\n1,2,4\n", "second header"),
    ("version;ranks;seconds\n4.1;1;3.600\n4.1;2;950\n", "--decimal"),
])
def test_ambiguous_table_is_rejected_with_hint(text, message):
    assert message in run_import(text, status=2)


@pytest.mark.parametrize("option, message", [
    ("time=elapsed", "UNIT"), ("time=elapsed:days", "UNIT"), ("speed=elapsed", "ROLE"),
    ("ranks=x", "no column"),
])
def test_invalid_column_option_is_rejected(option, message):
    assert message in run_import("ranks,elapsed\n1,9\n", options=("--column", option), status=2)


def test_ambiguous_point_needs_decimal_option():
    text = "benchmark;ranks;seconds\nsolver;1;3.600\nsolver;2;1.850\nsolver;4;950\nsolver;8;490\n"
    assert "--decimal" in run_import(text, status=2)
    run_import(text, options=("--decimal", "comma"))
    assert get_values("time", "ranks") == {"1": 3600, "2": 1850, "4": 950, "8": 490}


@pytest.mark.parametrize("summary",
                         ["solver,1,Total,22", "solver,1,max,12", "Summe,,,22", "solver,Avg.,1,11"])
def test_summary_row_is_no_launch(summary):
    notes = run_import(f"benchmark,ranks,launch,seconds\nsolver,1,1,10\nsolver,1,2,12\n{summary}\n")
    assert "line 4: skipped" in notes and get_values("time", "launches") == {"2": 11}


def test_total_that_fills_every_cell_is_no_launch():
    notes = run_import("algo,ranks,seconds\nslow,1,10\nslow,2,6\nSlow,4,3\nTotal,7,19\n")
    assert "line 5: skipped" in notes and "'Slow' looks like 'slow'" in notes
    assert get_values("time", "ranks") == {"1": 10, "2": 6, "4": 3}


def test_benchmark_named_sum_is_kept():
    run_import("benchmark,variant,input,ranks,seconds\nsolver,c,mesh,1,10\nsum,c,,1,2\n")
    assert get_values("time", "benchmark") == {"solver": 10, "sum": 2}


@pytest.mark.parametrize("name, sizes, options", [
    ("cells", (5000, 10000, 40000), ()), ("cells", (5000, 10000, 40000), ("--weak",)),
    ("side", (100, 126, 200), ("--weak",)), ("bytes", (5000, 10000, 40000), ("--weak",)),
    ("load", (5, 10, 40), ("--weak", "--column", "size=load")),
])
def test_weak_scaling_has_no_strong_efficiency(name, sizes, options):
    run_import("ranks,{},seconds\n1,{},10.0\n2,{},10.5\n8,{},12.5\n".format(name, *sizes), options=options)
    assert get_values("weak_efficiency", "ranks") == {"1": 1, "2": 10 / 10.5, "8": 0.8}
    assert get_values("efficiency", "ranks") == {}


def test_weak_series_are_split_by_size_per_worker():
    run_import("ranks,n,seconds\n1,100,1\n2,200,2\n1,200,4\n2,400,5\n", options=("--weak",))
    assert get_values("weak_efficiency", "parameters", "ranks") == {
        "n-per-worker=100 weak=yes/1": 1, "n-per-worker=100 weak=yes/2": 0.5,
        "n-per-worker=200 weak=yes/1": 1, "n-per-worker=200 weak=yes/2": 0.8}


@pytest.mark.parametrize("heading", ["== {} ==\n", "# {}\n", "Tue Mar  3 10:00:00 UTC 2026 {}\n"])
def test_headings_split_tables_into_series(heading):
    text = "loading modules\n" + "".join(
        heading.format(name) + format_osu_table(latency) + format_bandwidth_table(1 / latency)
        for name, latency in [("two hosts", 1), ("one host", 0.4)] * 2)
    run_import(text, suffix=".log")
    assert get_values("time", "benchmark", "parameters", "launches") == {
        "pingpong/section=two hosts/2": 1e-6, "pingpong/section=one host/2": 0.4e-6,
        "stream/section=two hosts/2": 1e-6, "stream/section=one host/2": 0.4e-6}


@pytest.mark.parametrize("before, after", [
    ("--- run {} of 3 ---\n", ""), ("Tue Mar  3 10:00:0{} UTC 2026\n", ""), ("osu_latency:\n", "done\n"),
    ("[node:123{}] cannot bind\n", "\nreal\t0m1.0s\n"),
])
def test_loop_in_a_job_script_gives_launches(before, after):
    text = "".join(before.format(number) + format_osu_table(number) + after for number in (1, 2, 3))
    run_import("job started on node1\n" + text, suffix=".log")
    assert get_values("time", "parameters", "launches") == {"/3": 2e-6}


def test_real_imb_layout_in_a_loop_gives_launches():
    run_import((ROOT / "tests/data/logs/imb_several.txt").read_text() * 3, suffix=".log")
    assert get_values("time", "parameters", "bytes", "launches") == {"/0/3": 1.25e-6, "/1024/3": 2e-6}


@pytest.mark.parametrize("policy, expected", [("series", [0.4e-6, 60e-6]), ("launches", [30.2e-6])])
@pytest.mark.parametrize("is_one_file", [True, False])
def test_distant_tables_without_headings_need_tables_option(is_one_file, policy, expected):
    texts = format_osu_table(60), format_osu_table(0.4)
    texts = ["".join(texts)] if is_one_file else texts
    assert "--tables series" in run_import(*texts, suffix=".log", status=2)
    run_import(*texts, suffix=".log", options=("--tables", policy))
    times = sorted(float(row["value"]) for row in read_rows("run") if row["metric"] == "time")
    assert times == pytest.approx(expected, abs=0, rel=1e-6)


def test_osu_accelerator_title_is_another_series():
    run_import(format_bandwidth_table(3, 10000) + format_bandwidth_table(1, 90000, title="MPI-ROCM"))
    assert get_values("bandwidth", "input", "bytes") == {
        "/1": 3e6, "/1024": 10e9, "ROCM/1": 1e6, "ROCM/1024": 90e9}


def test_osu_host_buffers_are_the_plain_test():
    comments = "# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\n"
    run_import(format_osu_table(1.5, title="MPI-CUDA Latency", comments=comments))
    assert get_values("time", "benchmark", "input") == {"pingpong/": 1.5e-6}


def test_untitled_osu_table_is_read_by_its_columns():
    notes = run_import(format_osu_table(3) + "#Using NCCL\n# Size  Bandwidth (MB/s)\n1 0.20\n"
                       "# Size  MB/s  Messages/s\n1 7.00 7000000.00\n")
    assert "Messages/s" in notes
    assert get_values("time", "benchmark", "input") == {"pingpong/": 3e-6, "stream/NCCL untitled": 5e-6}


def test_osu_column_in_another_unit_is_rejected():
    assert "Latency (ms)" in run_import(format_osu_table(3, column="Latency (ms)"), status=2)


def test_imb_gpu_and_options_are_other_series():
    run_import(format_imb_table(1) + format_imb_table(20, " (GPU)")
               + format_imb_table(2, "\n# ./IMB-MPI1 -off_cache 32 PingPong"))
    assert get_values("time", "input", "parameters") == {"/": 1e-6, "GPU/": 20e-6, "/off_cache=32": 2e-6}


@pytest.mark.parametrize("suffix, template", [
    (".log", "".join(f"+ mpirun -x HF_TOKEN={{}} osu_latency\n{format_osu_table(time)}" for time in (1, 2))),
    (".csv", "command,ranks,seconds\n./app --token={},1,1\n./app --token={},1,2\n"),
    (".csv", "db_password,ranks,seconds\n{},1,1\n{},1,2\n"),
])
def test_credentials_are_redacted_and_still_separate_series(
    suffix: str, template: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("MPIMETER_SECRET_KEY", "test key")
    notes = run_import(template.format("madeup1", "madeup2"), suffix=suffix)
    assert "madeup" not in notes + "".join(path.read_text() for path in Path("run").iterdir())
    parameters = {row["parameters"] for row in read_rows("run")}
    assert len(parameters) == 2 and all("[redacted:" in text for text in parameters)


def test_table_with_a_row_for_each_rank_is_rejected() -> None:
    assert "slowest worker" in run_import("ranks,rank,seconds\n1,0,10\n2,0,4\n2,1,6\n", status=2)


@pytest.mark.parametrize("name, usual, last", [("gpus", 0, 4), ("gpus", 1, 8), ("notes", "", "crashed")])
def test_column_that_may_explain_a_time_splits_series(name: str, usual: object, last: object) -> None:
    run_import(f"ranks,seconds,{name}\n1,10,{usual}\n2,5,{usual}\n4,0.2,{last}\n")
    assert get_values("speedup", "ranks") == {"1": 1, "2": 2}
    assert {row["parameters"] for row in read_rows("run") if row["ranks"] == "4"} == {f"{name}={last}"}


@pytest.mark.parametrize("unit", ["min", "minutes"])
def test_min_is_a_unit_only_by_option(unit: str) -> None:
    assert "--column time=" in run_import("ranks,time (min)\n1,2\n", status=2)
    run_import("ranks,time (min)\n1,2\n", options=("--column", f"time=time (min):{unit}"))
    assert get_values("time", "ranks") == {"1": 120}


def test_different_headings_in_two_logs_need_tables_option() -> None:
    texts = "job 1\n== ib ==\n" + format_osu_table(1), "job 2\n== tcp ==\n" + format_osu_table(4)
    assert "'tcp' above its table, where input0.log has 'ib'" in run_import(*texts, suffix=".log", status=2)
    run_import(*texts, suffix=".log", options=("--tables", "launches"))
    assert get_values("time", "launches") == {"2": 2.5e-6}


def test_logs_whose_headings_differ_in_a_counter_are_launches() -> None:
    run_import(*(f"job {index}\n== ib ==\n{format_osu_table(index)}" for index in (1, 2, 3)), suffix=".log")
    assert get_values("time", "launches") == {"3": 2e-6}


def test_identical_files_count_once() -> None:
    notes = run_import(format_osu_table(1), format_osu_table(3), format_osu_table(1), suffix=".log")
    assert "input2.log is a copy of input0.log" in notes
    assert get_values("time", "launches") == {"2": 2e-6}

"""Presses Tab in an interactive bash."""
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, list_variants, require_variant, run_mpimeter
from runs import make_sweep_launches, write_run

SCRIPT = BUILD / "share/bash-completion/completions/mpimeter"
# Escape * inserts every completion, and a mock mpimeter prints the line that bash then runs.
TAB, ALL = "\t", "\x1b*"


@pytest.fixture
def complete_words():
    master, slave = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "dumb", "INPUTRC": "/dev/null", "HISTFILE": ""}
    shell = subprocess.Popen(["bash", "--norc", "--noprofile", "-i"], stdin=slave, stdout=slave,
                             stderr=slave, env=environment, start_new_session=True)
    os.write(master, f"source '{SCRIPT}'; mpimeter() {{ local IFS='|'; echo \"<$?$*>\"; }}\n".encode())

    def send_keys(keys):
        os.write(master, f"mpimeter {keys}\n".encode())
        output = ""
        while not (match := re.search("<0(.*)>\r\n", output)):
            assert select.select([master], [], [], 60)[0], output
            output += os.read(master, 65536).decode()
        assert "bash: " not in output.partition("mpimeter " + keys[:2])[2]
        return match[1].split("|")

    yield send_keys
    shell.kill()
    shell.wait()
    os.close(master)
    os.close(slave)


def test_completion_depends_on_context(complete_words):
    Path("my books").mkdir()
    Path("weekly.suite").touch()
    Path("zebra.txt").touch()
    run_mpimeter("baseline", "accept", "nightly", write_run("monday", make_sweep_launches({8: 1.0})))
    run_mpimeter("baseline", "accept", "other", "monday", "--baselines", "store")
    for typed, expected in {
        "rep": "report",
        "help tre": "trend",
        "run pingp": "pingpong",
        "run --dry-run pingpong nlp-t": "nlp-thesis",
        "run week": "weekly.suite",
        "run --laun": "--launche",
        "run --launcher s": "srun",
        "run --launches z": "z",
        "run --fabric shm,t": "shm,tcp",
        "run --fabric sim:crill-i": "sim:crill-ib",
        "run --fabric=tcp,sim:crill-g": "--fabric=tcp,sim:crill-ge",
        "run overlap --variant p": "p",
        "run wordcount --variant tuned,p": "tuned,pipeline",
        "run objects --input doubles,word-": "doubles,word-counts",
        "run wordcount --input my": "my books/",
        "run wordcount --input my\\ b": "my books/",
        "run wordcount --tokens s": "sklearn",
        "run -- ze": "zebra.txt",
        "app wordc": "wordcount",
        "app pingp": "pingp",
        "app wordcount --ranks 2 ze": "zebra.txt",
        "generate nlp-l": "nlp-large",
        "show mon": "monday/",
        "show monday --format=l": "--format=latex",
        "compare --baseline a mon": "monday/",
        "compare --across fabric,l": "fabric,label",
        "compare --format ju": "junit",
        "baseline rem": "remove",
        "baseline remove n": "nightly",
        "gate --baselines store --baseline o": "other",
    }.items():
        assert complete_words(typed + TAB)[-1] == expected, typed


def test_benchmark_file_option_is_completed(complete_words):
    require_variant("dedup", None)
    Path("zebra.txt").touch()
    assert complete_words("app dedup a --stopwords ze" + TAB)[-1] == "zebra.txt"


def test_completed_names_match_listed_names(complete_words):
    presets = [line.split()[0] for line in run_mpimeter("generate").stdout.splitlines()]
    assert sorted(complete_words("generate " + ALL)[1:]) == sorted(presets)
    assert set(complete_words("run " + ALL)[1:]) > set(list_variants())
    assert set(complete_words("run objects --variant " + ALL)[3:]) == {"all", *list_variants()["objects"]}
    Path("zebra.txt").touch()
    assert {"zipf", "zebra.txt"} <= set(complete_words("run --input z" + ALL))


@pytest.mark.parametrize("command, option, call", [
    ("show", "--format", ["a"]), ("show", "--statistic", ["a"]), ("trend", "--format", ["a"]),
    ("compare", "--format", ["--baseline", "b", "--candidate", "a"]), ("import", "--kind", ["t.csv"])])
def test_completed_values_match_help_and_parser(complete_words, command, option, call):
    write_run("a", make_sweep_launches({8: 1.0}))
    write_run("b", make_sweep_launches({8: 1.001}))
    Path("t.csv").write_text("seconds\n1\n")
    values = complete_words(f"{command} {option} {ALL}")[2:]
    declared = re.search(f"{option} (\\S+)", run_mpimeter(command, "--help").stdout)[1]
    assert sorted(values) == sorted(declared.split("|")) and len(values) > 2
    for value in values:
        run_mpimeter(command, *call, option, value)
    stderr = run_mpimeter(command, *call, option, "other", status=2).stderr
    assert all(value in stderr for value in values)

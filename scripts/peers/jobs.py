"""What `make rivals` times: each job's call, inputs and peers."""
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Sequence

import compare_peer
import large_runs

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
BUILD = Path(os.environ["MPIMETER_BUILD"])
MPIMETER = BUILD / "bin/mpimeter"
OUR_PYTHON = [sys.executable, "-B"]
PEER_PYTHON = [os.environ.get("RIVAL_PYTHON") or sys.executable, "-B"]


class Size(NamedTuple):
    bytes: int
    rows: int  # of a frame
    launches: int


SIZES = {"small": Size(10**6, 10**3, 1), "large": Size(10**8, 10**6, 10), "huge": Size(10**9, 10**7, 100)}


class Job(NamedTuple):
    call: str  # mpimeter's arguments
    inputs: str = ""  # the usual ones: shapes of inputs.py where the call has {input}, else words for {word}
    peers: str = ""  # a peer after a bar runs only if none before it is installed
    tolerance: float = 2e-6
    statuses: Sequence[int] = (0,)


APP = "app {job} {input} --ranks {ranks} --out {output}"
TEXT = Job(APP, "one-file tiny-files no-spaces distinct cyrillic cjk", "polars | python")
RUN_SHAPES = " ".join(["runs", *large_runs.DIMENSIONS])
VERDICTS = (0, 1, 3)
JOBS = {
    **dict.fromkeys(["wordcount", "bigrams", "trigrams", "tfidf"], TEXT),
    "ngrams": TEXT._replace(call=APP + " --n 5"),
    "dedup": Job(APP + " --stopwords /dev/null", "stories", "polars", tolerance=2e-5),
    "value-counts": Job(APP + " --column key", "skewed few-keys all-keys quoted", "polars duckdb | pandas"),
    "corr": Job(APP, "tall tall-gaps integers wide wide-gaps", "polars | pandas"),
    "run": Job("run {word} --fabric shm --launches {launches} --out {output}", "pingpong", "osu_latency"),
    "run-kernel": Job("run wordcount --variant tuned --input {input} --ranks {ranks} --launches 1"
                      " --out {output}", "one-file"),
    "generate": Job("generate {word} --size {bytes} --out {output}", "zipf articles table-text"),
    "list": Job("list"),
    "doctor": Job("doctor"),
    "import": Job("import {input} --out {output}", "timings"),
    "show": Job("show {input}/after", RUN_SHAPES),
    "report": Job("report {input}/after --out {output}", "runs launches phases"),
    "compare": Job("compare --baseline {input}/before --candidate {input}/after", RUN_SHAPES + " history",
                   statuses=VERDICTS),
    "trend": Job("trend {input}/before {input}/after", RUN_SHAPES + " history"),
    "gate": Job("gate pingpong --fabric shm --sizes 8,1K,64K --launches 6 --retries 0 --common"
                " --baseline {input}/before --out {output}", "history", statuses=VERDICTS),
    "baseline": Job("baseline accept nightly {input}/before --baselines {output}", "runs history"),
    "platform": Job("platform {input}/after --fabric shm --out {output}.xml", "launches lone-sizes"),
}
DEFAULT_CASES = [*JOBS, "frame", "wordcount:one-file:huge"]


@cache
def is_peer_installed(peer: str, *modules: str) -> bool:
    if peer in compare_peer.PEERS:
        return shutil.which(peer) is not None
    imports = "; ".join(f"import {module}" for module in (peer, *modules) if module != "python")
    return not subprocess.run([*PEER_PYTHON, "-c", imports], stderr=subprocess.DEVNULL).returncode


def find_peers(name: str, input_name: str) -> List[str]:
    extra_modules = ["Stemmer"] if name == "dedup" else []
    tiers = JOBS[name].peers.split("|")
    found = ([peer for peer in tier.split() if is_peer_installed(peer, *extra_modules)] for tier in tiers)
    peers: List[str] = next(filter(None, found), [])
    return [
        peer for peer in peers if has_comparable_output(peer) or compare_peer.PEERS[peer][0] == input_name
    ]


def has_comparable_output(peer: str) -> bool:
    """A benchmark's output is a measurement, which `make compare-peer` evaluates."""
    return peer not in compare_peer.PEERS


def remove_path(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def prepare_input(input_name: str, size: str) -> Path:
    """Another process writes it, because a child's peak memory starts from its parent's."""
    if not any(input_name in job.inputs.split() for job in JOBS.values() if "{input}" in job.call):
        return Path(input_name).resolve()
    path = BUILD / "rivals" / f"{input_name}.{size}"
    if not path.exists():
        remove_path(part := path.with_name(path.name + ".part"))
        subprocess.run(
            [*OUR_PYTHON, str(SCRIPT_DIRECTORY / "inputs.py"), input_name, str(SIZES[size].bytes), str(part)],
            check=True,
        )
        part.rename(path)
    return path


def build_commands(name: str, input_name: str, size: str, ranks: int, scratch: Path) -> Dict[str, List[Any]]:
    """Ours and each peer's. Each writes to its own name in `scratch`."""
    call, launches = JOBS[name].call, SIZES[size].launches
    source = prepare_input(input_name, size) if "{input}" in call else None
    placeholders = dict(job=name, input=source, word=input_name, ranks=ranks, output=scratch / "ours")
    placeholders |= SIZES[size]._asdict()
    commands = {"ours": [MPIMETER, *(word.format(**placeholders) for word in call.split())]}
    for peer in find_peers(name, input_name):
        if has_comparable_output(peer):
            commands[peer] = [
                *PEER_PYTHON,
                SCRIPT_DIRECTORY / "kernels.py",
                peer,
                name,
                source,
                scratch / peer,
            ]
        else:
            arguments = compare_peer.build_peer_arguments(
                Path(shutil.which(peer) or peer), scratch / "peer.log"
            )
            commands[peer] = compare_peer.build_run_command(
                MPIMETER, scratch / peer, "shm", launches, arguments
            )
    return commands

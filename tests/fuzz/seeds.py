"""Writes a first corpus for each fuzz target: seeds.py DIRECTORY."""
import json
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS / "support"))

import example_runs  # noqa: E402
from runs import make_launch, make_point, make_sweep_launches, write_run  # noqa: E402

TABLES = [
    'id,name,score\n1,"a ""b"", c",2.5\n2,"two\nlines",-1e-3\n3,,NA\n' + "4,Ünï,12345678.901234\n" * 6,
    "\ufeffsep=;\r\nTitle;;\r\n\r\nranks;seconds;\r\n1;1.234,5;\r\n2;0,25;\r\n",
    "a\tb\n 1 \t9223372036854775807\n0.1234567890123456789\tinf\n",
    'a, b, a\r"x" , 1,234, 5%\r',
]
TEXTS = [
    "The cat's hat_2, A b.\tIt is\r\n" * 5,
    "ΟΔΥΣΣΕΥΣ Σ. ΑΣ'Β İstanbul Ⱥ Привет, МИР! " * 3,
    "中文、分词。\u3000한국어 \ufeff\u200b e\u0301 😀 𐐀 " * 3,
]
SETTINGS = [
    "node1 slots=4 max_slots=8 # first\nnode2:2\nuser@node3\nNODE1\n",
    "pingpong fabric=shm bytes=8:1K latency <= 2 µs\nstream ranks=2 bandwidth at least 1.5 GiB/s\n",
    "links --fabric lab:1gbit/a=100mbit/a+b=10mbit,sim:crill-ib,ib:mlx5_0:1,auto --ranks 2:4"
    " --if hosts,cores<9\n",
    "ngrams --n 4 --weak 1M --threads 1,2 --fit --variant all --budget 0.1 --note 'a b'\n"
    "--ranks 2 -- true x\n",
]


def serialize_runs(*runs):
    """The lines of some runs, one after another."""
    with tempfile.TemporaryDirectory() as scratch:
        directories = [
            write_run(
                Path(scratch, str(day)), launches, ["a note"], **header, started=f"2027-01-{day:02}T10:00:00Z"
            )
            for day, (launches, header) in enumerate(runs, 1)
        ]
        lines = [line for directory in directories for name in ("run", "launches")
                 for line in (directory / f"{name}.jsonl").read_text().splitlines()]
    return "".join(json.dumps(json.loads(line), separators=(",", ":")) + "\n" for line in lines)


def generate_records():
    environment = dict(
        mpi="Open MPI 4",
        settings={"OMPI_MCA_btl": "self,tcp"},
        link_rate=1e9,
        flags=["one-host"],
        hosts=[{"name": "a", "kernel": "6.1", "cpu": "x", "cores": 2, "adapter": "eth0"}],
        placement=[{"host": "a", "cpus": "0-1", "cores": "0"}],
        job=0,
        round=0,
        wall=0.3,
        proof={"verdict": "verified", "payload": 8, "counted": 9, "carrier": "eth0"},
    )
    pairs = [make_point(8, seconds, input=f"{a} <-> {b}", ends=[a, b], volume=8, wire="verified")
             for (a, b), seconds in zip(("ab", "ac", "ad", "bc", "bd", "cd"), (1, 1, 5, 1, 5, 5))]
    curve = example_runs.get_hockney_times(
        2e-7, 12e9, 4096, 1.5e-6, [1 << power for power in range(0, 23, 2)]
    )
    single_launch = example_runs.SPREAD[:1]
    for launches in (
        [],
        make_sweep_launches(curve, single_launch)
        + make_sweep_launches({1: 1e-6, 4: 2e-6}, single_launch, variant="mpi4py", fabric="tcp"),
        example_runs.make_overlap_launches("plain", 0.1)[:1]
        + example_runs.make_overlap_launches("polling", 0.7)[:1],
        [make_launch(pairs, benchmark="links", kind="group", ranks=4)],
        [
            make_launch([make_point(8, error="timed out")], **environment),
            make_launch([make_point(8, 1e-6)], **environment),
        ],
        [
            example_runs.make_scaling_launches(*shape)[0]
            for shape in ((1,), (2,), (4,), (8,), (2, 2), (2, 1, 1 << 27))
        ],
        [
            example_runs.make_scaling_launches(ranks, size=ranks << 22, parameters="weak=4194304")[0]
            for ranks in (1, 2)
        ]
        + example_runs.make_scaling_launches(1, variant="serial")[:1],
    ):
        yield serialize_runs((launches, {}))
    for study in ("mapreduce-report", "nlp-thesis", "pandas-thesis"):
        name = "dedup" if study == "pandas-thesis" else "wordcount"
        yield serialize_runs(
            (
                [example_runs.make_scaling_launches(ranks, benchmark=name)[0] for ranks in (1, 2)],
                {"suites": [study]},
            )
        )
    yield serialize_runs(
        (make_sweep_launches({8: 1e-6}, **environment), {}),
        (make_sweep_launches({8: 3e-6}, **{**environment, "mpi": "MPICH"}), {"label": "new"}),
    )
    yield serialize_runs(
        *(
            (make_sweep_launches({8: seconds}, single_launch), {})
            for seconds in (1, 1.01, 0.99, 1, 1.02, 2, 2.01, 1.99, 2)
        )
    )


def generate_seeds():
    logs = [path.read_text() for path in sorted((TESTS / "data/logs").iterdir())]
    suites = [path.read_text() for path in sorted((TESTS.parent / "harness/suites").iterdir())]
    return {
        "csv": TABLES,
        "import": logs + TABLES[1:2],
        "records": generate_records(),
        "suites": suites + SETTINGS,
        "sizes": ["8:4M", "0,1K, 1.5 MiB", "1:16", "1e-3", "1024T"],
        "tokenizer": TEXTS,
    }


if __name__ == "__main__":
    for target, texts in generate_seeds().items():
        directory = Path(sys.argv[1], target)
        directory.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(texts):
            (directory / f"seed-{number}").write_bytes(text.encode())

"""Writes runs (docs/run-format.md) with known contents, for tests of whatever reads them."""
import json
import statistics
from pathlib import Path

# Factors with median 1, whose 95% interval is 0.97 to 1.03.
SPREAD = (1.0, 0.97, 1.02, 0.99, 1.03, 0.98, 1.01)


def make_point(size, seconds=None, **fields):
    """One point of a launch. `seconds` is a time or a list of samples; a failed point has `error` instead."""
    if seconds is not None:
        fields["seconds"] = seconds if isinstance(seconds, list) else [seconds]
    return {"bytes": size, **fields}


def make_launch(points, **fields):
    defaults = dict(benchmark="pingpong", variant="c", version=1, kind="pair", input="", parameters="",
                    fabric="shm", ranks=2, threads=1, source="measured", flags=[])
    return {**defaults, **fields, "points": points}


def make_sweep_launches(times, spread=SPREAD, **fields):
    """A launch for each factor of `spread`, from {message size: seconds}."""
    return [
        make_launch(
            [make_point(size, seconds * factor, volume=size) for size, seconds in times.items()], **fields
        )
        for factor in spread
    ]


def make_kernel_launches(seconds, ranks=1, size=1 << 20, spread=SPREAD, values=None, **fields):
    """The launches of one point of a kernel. `values` is {name: [value, unit]}."""
    fields = {"benchmark": "wordcount", "variant": "tuned", "kind": "kernel", "input": "zipf", **fields}
    return [
        make_launch([make_point(size, seconds * factor, values=values or {})], ranks=ranks, **fields)
        for factor in spread
    ]


def write_run(directory, launches, notes=(), complete=True, **header):
    """Returns `directory` as a Path."""
    directory = Path(directory)
    directory.mkdir(parents=True)
    header = {"format": "mpimeter-run", "version": 1, "mpimeter": "test", "started": "2027-01-02T10:00:00Z",
              "command": ["mpimeter", "run"], "label": "", "seed": 1, "suites": [], **header}
    events = [header, *({"event": "note", "text": text} for text in notes)]
    if complete:
        events.append({"event": "complete"})
    stored, samples = [], []
    for number, launch in enumerate(launches, 1):
        points = [dict(each) for each in launch["points"]]
        for index, each in enumerate(points):
            seconds = each.pop("seconds", None)
            if seconds:
                samples.append({"launch": number, "point": index, "batch": 1, "seconds": seconds})
                each.update(median=statistics.median(seconds), mean=statistics.fmean(seconds),
                            min=min(seconds))
        stored.append({**launch, "id": number, "points": points})
    for name, lines in (("run", events), ("launches", stored), ("samples", samples)):
        (directory / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return directory

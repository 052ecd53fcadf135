"""Writes one seeded input: inputs.py SHAPE BYTES PATH. None of them is a preset of `mpimeter generate`."""
import itertools
import sys
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, Iterator, List, Tuple

import large_runs
import numpy as np
import runs

RNG = np.random.default_rng(1)
LATIN = "abcdefghijklmnopqrstuvwxyz"
CYRILLIC = "".join(map(chr, range(0x430, 0x450)))
HAN = "".join(map(chr, range(0x4E00, 0x5A00)))
PROSE_GAPS = " " * 12 + "\n,"
VOCABULARY, WORDS_IN_PIECE, PIECES_PER_BATCH, CELLS_PER_BATCH = 300_000, 100, 500, 20_000
Pieces = Iterator[str]


def generate_vocabulary(letters: str, max_length: int) -> Any:
    sizes = RNG.integers(1, np.minimum(max_length, 2 + np.arange(VOCABULARY) // 40) + 1)
    stream = iter(RNG.choice(list(letters), sizes.sum()).tolist())
    words = ("".join(itertools.islice(stream, size)) for size in sizes)
    return np.array([word.title() if i % 10 == 3 else word for i, word in enumerate(words)], object)


def generate_zipf_ranks() -> Iterator[Any]:
    weights = np.cumsum(np.arange(3.0, VOCABULARY + 3) ** -1.1)
    while True:
        yield np.searchsorted(weights, weights[-1] * RNG.random((PIECES_PER_BATCH, WORDS_IN_PIECE)))


def generate_prose(letters: str, max_length: int, gaps: str) -> Pieces:
    words, marks = generate_vocabulary(letters, max_length), np.array(list(gaps), object)
    for ranks in generate_zipf_ranks():
        pairs = np.stack([words[ranks], RNG.choice(marks, ranks.shape)], axis=2)
        yield from map("".join, pairs.reshape(len(ranks), -1).tolist())


def generate_distinct_words() -> Pieces:
    for first in itertools.count(step=WORDS_IN_PIECE):
        yield "".join(f"{i * 2654435761 % 2**32:x} " for i in range(first, first + WORDS_IN_PIECE))


def generate_topic_documents() -> Pieces:
    """Each has a topic of its own, and one in fifty comes again with its start cut off."""
    words = generate_vocabulary(LATIN, 10)
    for ranks in generate_zipf_ranks():
        for chosen in ranks.reshape(-1, 20 * WORDS_IN_PIECE):
            chosen[::3] = RNG.choice(RNG.integers(100, 1000, 20), len(chosen[::3]))
            yield " ".join(words[chosen])
            if RNG.random() < 0.02:
                yield " ".join(words[chosen[100:]])


# A corpus's pieces of text, and how many go in a file; 0 puts them all in one.
CORPORA: Dict[str, Tuple[Callable[[], Pieces], int]] = {
    "one-file": (lambda: generate_prose(LATIN, 10, PROSE_GAPS), 0),
    "tiny-files": (lambda: generate_prose(LATIN, 10, PROSE_GAPS), 1),
    "no-spaces": (lambda: generate_prose(LATIN, 10, "x"), 0),
    "distinct": (generate_distinct_words, 1600),
    "cyrillic": (lambda: generate_prose(CYRILLIC, 13, PROSE_GAPS), 400),
    "cjk": (lambda: generate_prose(HAN, 6, "的了是在，，。\n"), 400),
    "stories": (generate_topic_documents, 1),
}


def generate_keyed_rows(keys: Callable[[Any], Iterable[str]], notes: List[str]) -> Pieces:
    yield "id,key,note,price\n"
    for first in itertools.count(step=CELLS_PER_BATCH):
        ids = np.arange(first, first + CELLS_PER_BATCH)
        rows = zip(ids.tolist(), keys(ids), RNG.choice(notes, len(ids)).tolist(), RNG.random(len(ids)) * 500)
        yield from (f"{number},{key},{note},{price:.2f}\n" for number, key, note, price in rows)


def make_key_generator(form: str, distinct: int) -> Callable[[Any], Iterable[str]]:
    return lambda ids: (
        form % key if key != 9 else "" for key in (RNG.zipf(1.3, len(ids)) % distinct).tolist()
    )


def generate_numeric_rows(columns: int, form: str, gaps: float = 0) -> Pieces:
    yield ",".join(f"c{c}" for c in range(columns)) + "\n"
    loadings, line = RNG.normal(size=(4, columns)), ",".join([form] * columns) + "\n"
    while True:
        noise = RNG.normal(size=(CELLS_PER_BATCH // columns, columns))
        values = 30 * (RNG.normal(size=(len(noise), len(loadings))) @ loadings + noise)
        values[RNG.random(values.shape) < gaps] = np.nan
        yield from ((line % tuple(row)).replace("nan", "") for row in values.tolist())


REMARKS = ['"Left at the door, as ""agreed"";\nno signature"', '"Sent back, unopened, after a week"', "fine"]
TABLES: Dict[str, Callable[[], Pieces]] = {
    "skewed": lambda: generate_keyed_rows(make_key_generator("part %d", 300_000), ["sent", "held"]),
    "few-keys": lambda: generate_keyed_rows(make_key_generator("Q%d", 4), ["sent", "held"]),
    "all-keys": lambda: generate_keyed_rows(
        lambda ids: map(hex, (ids * 2654435761 % 2**32).tolist()), ["sent", "held"]
    ),
    "quoted": lambda: generate_keyed_rows(
        make_key_generator("https://example.org/catalogue/section/%d/index.html", 10**5), REMARKS
    ),
    "tall": lambda: generate_numeric_rows(8, "%.17g"),
    "tall-gaps": lambda: generate_numeric_rows(8, "%.3f", 0.05),
    "integers": lambda: generate_numeric_rows(60, "%d"),
    "wide": lambda: generate_numeric_rows(1000, "%.3f"),
    "wide-gaps": lambda: generate_numeric_rows(300, "%.3f", 0.05),
}


def generate_timings() -> Pieces:
    yield "benchmark,ranks,bytes,launch,seconds\n"
    for launch in itertools.count():
        for size in 2 ** np.arange(20):
            yield f"pingpong,2,{size},{launch},{(1e-6 + size / 1e10) * RNG.lognormal(0, 0.05)}\n"


def write_pieces(pieces: Iterable[str], path: Path, size: int) -> int:
    """Stops after `size` bytes, and returns how many are still to write."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for piece in pieces:
            size -= file.write(piece.encode())
            if size <= 0:
                break
    return size


def write_corpus(shape: str, directory: Path, size: int) -> None:
    make, per_file = CORPORA[shape]
    pieces = make()
    for number in itertools.count():
        path = directory / f"{number // 1000}/{number}.txt"
        if (size := write_pieces(itertools.islice(pieces, per_file or None), path, size)) <= 0:
            return


def write_run(directory: Path, samples: int) -> None:
    sizes, launches = [2**power for power in range(3, 23)], []
    for benchmark, fabric in list(itertools.product(["pingpong", "stream"], ["shm", "tcp"])) * 25:
        noise = RNG.lognormal(RNG.normal(0, 0.03), 0.1, (len(sizes), samples // 100 // len(sizes)))
        times = (((1e-6 + size / 1e10) * factors).tolist() for size, factors in zip(sizes, noise))
        points = [runs.make_point(size, seconds, volume=size) for size, seconds in zip(sizes, times)]
        launches.append(runs.make_launch(points, benchmark=benchmark, fabric=fabric))
    runs.write_run(directory, launches)


def main(shape: str, size: int, path: Path) -> None:
    if shape in CORPORA:
        write_corpus(shape, path, size)
    elif shape in TABLES:
        write_pieces(TABLES[shape](), path, size)
    elif shape == "timings":
        write_pieces(generate_timings(), path, size // 100)
    elif shape != "runs":
        large_runs.write_runs(shape, size // 100_000, path)
    else:
        for name in ("before", "after"):
            write_run(path / name, size // 100)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))

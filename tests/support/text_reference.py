"""Reference implementations of the text kernels."""

import math
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

LENGTHS = {"wordcount": 1, "bigrams": 2, "trigrams": 3}
ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\"}


def fold_character(character):
    category = unicodedata.category(character)
    if category.startswith("Z") or category == "Cc":
        return " "
    return "" if category[0] in "PS" or category == "Cf" else character


def tokenize_text(text, rule):
    text = text.lower()
    if rule == "sklearn":
        return re.findall(r"\w\w+", text)
    return text.translate({ord(character): fold_character(character) for character in set(text)}).split()


def escape_field(name):
    if not re.search("[\t\n\r\udc80-\udcff]", name):
        return name
    return re.sub("[\t\n\r\\\\\udc80-\udcff]", lambda m: ESCAPES.get(m[0], rf"\x{ord(m[0]) & 255:02x}"), name)


def read_documents(path, encoding="utf-8"):
    """Each document's text by its name, in byte order."""
    path = Path(path)
    files = {str(f.relative_to(path)): f for f in path.rglob("*") if f.is_file()} or {path.name: path}
    return {name: files[name].read_bytes().decode(encoding) for name in sorted(files, key=os.fsencode)}


def make_ngram_rows(texts, n, rule):
    counts = Counter()
    for text in texts.values():
        words = tokenize_text(text, rule)
        counts.update(" ".join(words[i : i + n]) for i in range(len(words) - n + 1))
    return [f"{term}\t{count}" for term, count in sorted(counts.items(), key=lambda row: (-row[1], row[0]))]


def make_tfidf_rows(texts, rule):
    bags = {name: Counter(tokenize_text(text, rule)) for name, text in texts.items()}
    frequency = Counter(term for bag in bags.values() for term in bag)
    return [
        f"{escape_field(name)}\t{term}\t{count * (math.log(len(bags) / frequency[term]) + 1):.6f}"
        for name, bag in bags.items()
        for term, count in sorted(bag.items())
    ]


def compute_expected_output(job, path, n=None, tokens=None, encoding="utf-8"):
    """The bytes that `mpimeter app JOB PATH` should write."""
    texts = read_documents(path, encoding)
    if job == "tfidf":
        lines = make_tfidf_rows(texts, tokens or "sklearn")
    else:
        lines = make_ngram_rows(texts, n or LENGTHS[job], tokens or "words")
    return "".join(line + "\n" for line in lines).encode()

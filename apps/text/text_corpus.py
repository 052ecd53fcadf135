"""The corpus reader and token rules of apps/lib/text, for the variants that are written in Python."""
import os
import re
import unicodedata
from typing import Iterator, Literal, NamedTuple, Optional

import twin

SKLEARN_TOKEN = re.compile(r"\w\w+")
ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\"})
ENCODING_SAMPLE_BYTES = 256
UNUSUAL_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
# Each has its code unit's size, its byte order, and the largest unit that counts as in range.
WIDE_ENCODINGS: dict[str, tuple[int, Literal["little", "big"], int]] = {
    "UTF-32LE": (4, "little", 0x10FFFF),
    "UTF-32BE": (4, "big", 0x10FFFF),
    "UTF-16LE": (2, "little", 0x1FFF),
    "UTF-16BE": (2, "big", 0x1FFF),
}


class Document(NamedTuple):
    name: str  # escaped for the output file
    path: str


def escape_field(name: bytes) -> str:
    """Escapes `name` as field_write_text in apps/lib/io/fields.h does."""
    text = name.decode("utf-8", "surrogateescape")
    if not re.search("[\t\n\r\udc80-\udcff]", text):
        return text
    return text.translate(ESCAPES).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _walk_files(directory: str) -> Iterator[str]:
    for entry in os.scandir(directory):
        if entry.is_dir(follow_symlinks=False):
            yield from _walk_files(entry.path)
        elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path):
            yield entry.path


def list_documents(source: str) -> list[Document]:
    """A file, or all regular files below a directory, by name in byte order."""
    if os.path.isfile(source):
        return [Document(escape_field(os.fsencode(os.path.basename(source))), source)]
    try:
        paths = sorted(_walk_files(source), key=os.fsencode)
    except OSError as error:
        raise twin.BadInput(f"cannot read {error.filename}: {error.strerror}") from error
    if not paths:
        raise twin.BadInput(f"{source} holds no files; name a text file or a directory of them")
    prefix = os.path.join(source, "")
    return [Document(escape_field(os.fsencode(path[len(prefix) :])), path) for path in paths]


def detect_wide_encoding(data: bytes) -> Optional[str]:
    """What encoding_detect_wide in apps/lib/text/encoding.h returns."""
    sample = data[:ENCODING_SAMPLE_BYTES]
    if not UNUSUAL_CONTROL.search(sample):
        return None
    for name, (size, order, max_unit) in WIDE_ENCODINGS.items():
        starts = range(0, len(sample) - size + 1, size)
        units = [unit for at in starts if (unit := int.from_bytes(sample[at : at + size], order))]
        in_range = [unit for unit in units if unit <= max_unit]
        has_evidence = size == 4 or UNUSUAL_CONTROL.search(bytes(unit >> 8 for unit in in_range))
        if has_evidence and len(in_range) >= 2 and 3 * len(in_range) >= 2 * len(units):
            return name
    return None


def read_text(path: str) -> str:
    encoding = twin.request("param.encoding", "UTF-8")
    try:
        with twin.activity("io"), open(path, "rb") as file:
            data = file.read()
        text = data.decode(encoding)
    except OSError as error:
        raise twin.BadInput(f"cannot read {path}: {error.strerror}") from error
    except LookupError as error:
        raise twin.BadInput(f"--encoding {encoding} is unknown to Python; try another name for it") from error
    except UnicodeDecodeError as error:
        raise twin.BadInput(
            f"{path} is not {encoding} at byte offset {error.start}; name its encoding with --encoding"
        ) from error
    if encoding.upper() in ("UTF-8", "UTF8") and (name := detect_wide_encoding(data)):
        raise twin.BadInput(f"{path} looks like {name}, not UTF-8; name its encoding with --encoding {name}")
    return text


class _WordRule(dict[int, Optional[str]]):
    """For str.translate; caches each code point on first use."""

    def __missing__(self, code: int) -> Optional[str]:
        category = unicodedata.category(chr(code))
        splits, is_removed = category.startswith(("Z", "Cc")), category.startswith(("P", "S", "Cf"))
        return self.setdefault(code, " " if splits else None if is_removed else chr(code))


_WORD_RULE = _WordRule()


def split_tokens(text: str, default_rule: str = "words") -> list[str]:
    """Splits `text` by the rule that --tokens names, or else by `default_rule`."""
    if twin.request("param.tokens", default_rule) == "sklearn":
        return SKLEARN_TOKEN.findall(text.lower())
    return text.lower().translate(_WORD_RULE).split()

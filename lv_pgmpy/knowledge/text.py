"""The lines and records of a text file, plain or gzipped, with errors that name the line."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Line = tuple[int, str]
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_BROKEN_GZIP = (EOFError, zlib.error, gzip.BadGzipFile)


def is_gzip(path: Path) -> bool:
    """Whether the file is gzipped, whatever its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def check_gzip(path: Path) -> None:
    """Verify a gzipped file's checksum, which DuckDB does not."""
    try:
        with gzip.open(path) as file:
            while file.read(1 << 22):
                pass
    except _BROKEN_GZIP:
        for _ in lines(path):  # Meets the same damage, and counts the lines before it.
            pass


def lines(path: Path) -> Iterator[Line]:
    """Each line with its number."""
    number = 0
    opener: Any = gzip.open if is_gzip(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if (not line.isascii() or "\0" in line) and _NOT_TEXT.search(line):
                    raise ValueError(f"{path}, line {number}: this is not UTF-8 text. Save it as UTF-8, or unpack it.")
                yield number, line
    except _BROKEN_GZIP as error:
        raise ValueError(f"{path}, after line {number}: the gzip file is truncated or damaged ({error}).") from None


def records(path: Path, numbered: Iterable[Line], separator: str) -> Iterator[tuple[int, list[str], bool]]:
    """Each record that is not empty: its first line's number, its cells, and whether a line break ends it."""
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        for number, line in numbered:
            taken.append((number, line))
            yield line.lstrip(" ") if separator == " " else line

    reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error as error:
            number, line = taken[0]
            # Tab-separated files are often written with no quoting at all, so their quotes are part of the text.
            if len(taken) > 1 or "end of data" in str(error) or (separator != "\t" and not line.startswith("#")):
                raise ValueError(f"{path}, line {number}: a quoted field is not closed rightly ({error}).") from None
            cells = line.split(separator)
        if cells is None:
            return
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield taken[0][0], cells, taken[-1][1].endswith("\n")


def objects(path: Path, numbered: Iterable[Line]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line's number."""
    for number, line in numbered:
        if line.strip():
            try:
                value = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(
                    f"{path}, line {number}, column {error.colno}: {error.msg}. Each line must be one JSON object."
                ) from None
            if not isinstance(value, dict):
                raise ValueError(f"{path}, line {number}: each line must be one JSON object.")
            yield number, value

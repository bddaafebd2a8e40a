"""Delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from lv_pgmpy.readers.layout import HEAD, Grid, Row, as_columns, find_header, lay_out
from lv_pgmpy.readers.names import tidy
from lv_pgmpy.readers.source import Options, Source
from lv_pgmpy.study.limits import MAX_CELLS, MAX_ROWS, MAX_VARIABLES, check_shape

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_BLOCK = 1 << 22


def read_text(path: Path, options: Options) -> Source:
    """Read a delimited file. Its first lines settle the layout, and Arrow splits the rest."""
    # Arrow's own opening would misread a name that starts with a tilde, or that the locale cannot spell.
    with path.open("rb") as file, pa.input_stream(file, compression=COMPRESSIONS.get(path.suffix.lower())) as raw:
        stream = io.TextIOWrapper(raw, encoding=options.encoding)
        lines = list(islice(stream, options.skip_rows + HEAD))
        if not any(line.strip("\ufeff \n") for line in lines):
            raise ValueError("The file is empty.")
        lines[0] = lines[0].removeprefix("\ufeff")
        lines[: options.skip_rows] = ["\n"] * len(lines[: options.skip_rows])
        if declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):
            lines[0] = "\n"
        sep = options.sep or (declared[1] if declared else _find_separator(lines))
        head = _head(lines, sep)
        header = find_header(head)
        first = head[header]
        below = head[header + 1 :]
        width = len(first.cells)
        # R leaves out the name of the row names, and exports may end their rows, or only the header, with a separator.
        widths = Counter(len(row.cells) for row in below)
        usual = widths.most_common(1)[0][0] if below else width
        if not widths[width] and (usual == width + 1 or not any(first.cells[usual:])):
            width = usual
        start = below[0].number if below else len(lines) + 1
        text = _read_rest(stream, lines[start - 1 :], width, options)

    def line_of(row: int) -> int:
        return next(islice(_rows(text, sep, start), row, None)).number

    grid = Grid(head[: header + 1], _split(text, sep, width, start), line_of, "line")
    source = lay_out(grid, options)
    if width > 1:
        source.notes.insert(0, f"separated by {SEPARATORS.get(sep, repr(sep))}")
    return source


def _rows(text: str, sep: str, start: int = 1, *, strict: bool = False) -> Iterator[Row]:
    """The rows that hold anything, each with the number of its first line."""
    lines: Iterator[str] = io.StringIO(text)
    if sep == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, number = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict), start
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(number, cells)
            number = start + reader.line_num
    except csv.Error as error:
        raise ValueError(f"A quote in line {number} is not closed, or the file is cut short ({error}).") from error


def _head(lines: list[str], sep: str) -> list[Row]:
    head = [Row(row.number, [tidy(cell) for cell in row.cells]) for row in _rows("".join(lines), sep)]
    if not head:
        raise ValueError("The file holds no table.")
    return head


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines alike, the header among them."""
    # Long lines are costly to split five times, and a few of them say enough.
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    lines = lines[: max(8, 200_000 // max(map(len, lines)))]
    bare = [re.sub(r'"[^"]*"', "q", line).strip("\n") for line in lines]

    def agreement(sep: str) -> int:
        counts = [len(line.split()) - 1 if sep == " " else line.count(sep) for line in bare]
        usual = Counter(count for count in counts[len(counts) // 2 :] if count).most_common(1)
        if not usual:
            return 0
        alike = sum(count > 0 and count in (usual[0][0], usual[0][0] - 1) for count in counts)
        return alike if 2 * sum(map(bool, counts)) > len(counts) or alike > 1 else 0

    marks = {sep: agreement(sep) for sep in SEPARATORS if sep != " "}
    best = max(marks, key=marks.__getitem__)
    # Commas that the first line lacks, and that stand only inside numbers, are decimal commas.
    if best == "," and "," not in bare[0] and _only_decimal_commas(bare):
        marks[best] = 0
    if marks[best]:
        return best
    return " " if 2 * agreement(" ") > len(bare) else "\t"


def _only_decimal_commas(lines: list[str]) -> bool:
    cells = [cell for line in lines[1:] for cell in line.split() if "," in cell]
    return all(re.fullmatch(r"[-+]?[\d.]+,\d+([eE][-+]?\d+)?", cell) for cell in cells)


def _read_rest(stream: io.TextIOWrapper, blocks: list[str], width: int, options: Options) -> str:
    """The remaining text. Reading stops as soon as no layout or selection could bring it within the limits."""
    n_lines = len(blocks)
    if options.variables_in_rows is False and not options.selecting:
        check_shape(0, width - 1)
    while block := stream.read(_BLOCK):
        blocks.append(block)
        n_lines += block.count("\n")
        too_wide = min(n_lines - HEAD, width - 1) > MAX_VARIABLES + 2 and not options.selecting
        if too_wide or n_lines > MAX_ROWS + HEAD or n_lines * width > MAX_CELLS:
            raise ValueError(
                f"The file has {width:,} columns and at least {n_lines:,} lines. The limits are {MAX_VARIABLES:,} "
                f"selected variables, {MAX_ROWS:,} rows and {MAX_CELLS:,} cells."
            )
    return "".join(blocks)


def _split(text: str, sep: str, width: int, start: int) -> list[pa.ChunkedArray]:
    quotes = text.count('"') if '"' in text else 0
    if sep == " " and not quotes:
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    if sep == " ":
        regular = not quotes or not any(gap in text for gap in ("  ", "\t", " \n", "\n "))
    else:
        regular = not quotes or f'{sep} "' not in text
    if regular and quotes % 2 == 0:
        names = [str(position) for position in range(width)]
        try:
            return arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(column_names=names, block_size=max(_BLOCK, 2_000 * width)),
                arrow_csv.ParseOptions(delimiter=sep, newlines_in_values=quotes > 0),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            ).columns
        except pa.ArrowInvalid:
            # Arrow cannot name the line, and does not know which odd lines are harmless.
            pass
    rows = []
    for number, cells in _rows(text, sep, start, strict=quotes % 2 == 1):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            cause = "The file may be cut short." if len(cells) < width else "Quote cells that hold the separator."
            raise ValueError(f"Expected {width} cells in line {number}, but it has {len(cells)}. {cause}")
        rows.append(cells[:width])
    return as_columns(rows, width)

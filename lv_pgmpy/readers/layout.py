"""Finding the table in a grid of text: its header, its row names, and which way it runs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lv_pgmpy.readers.cells import is_number, is_word
from lv_pgmpy.readers.names import fold, tidy
from lv_pgmpy.readers.source import Options, Source

# The number of lines that are searched for the header.
HEAD = 200
_VARIABLE = re.compile(r"(gene|protein|variable|feature|probe|marker|analyte|metabolite|symbol|ensg|ensmusg)")
_OBSERVATION = re.compile(r"(sample|cell|patient|subject|barcode|obs|event|well|rep|gsm|srr)(?![a-z]{3})|[acgt]{12}")
_SUFFIX = r"s?[\W_]*(ids?|names?|symbols?)?"


class Row(NamedTuple):
    """A row's cells, and its number in the file."""

    number: int
    cells: list[str]


class Grid(NamedTuple):
    """The rows down to a table's first, the columns below that, and the number in the file of each filled row there."""

    top: list[Row]
    columns: list[pa.ChunkedArray]
    number_of: Callable[[int], int]
    unit: str


def as_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    """Rows of text as columns."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.chunked_array([cells], pa.string()) for cells in columns]


def find_header(head: list[Row]) -> int:
    """The position of the table's first row, below any titles."""
    filled = [sum(map(bool, row.cells)) for row in head]
    data = head[max(1, len(head) // 2) :][-5:]
    usual = median_high(filled[len(head) // 2 :])
    numeric = _numeric_columns([row.cells for row in data])
    first = 0
    for i, (_, cells) in enumerate(head):
        comment = cells[0].startswith("#") and (filled[i] < usual or cells[0].startswith("# "))
        names = i == 0 and len(cells) > 1 and not cells[0] and usual == 2
        if (filled[i] >= max(usual - 1, min(usual, 2)) or names) and not comment:
            first = i
            break
    # Export details can be nearly as wide as the table, but a wider row of words over the numbers outranks them.
    for i in range(first + 1, min(len(head), first + 30)):
        cells = head[i].cells
        if filled[i] > filled[first] and numeric and all(j < len(cells) and is_word(cells[j]) for j in numeric):
            first = i
    return first


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    columns = enumerate(zip(*rows, strict=False))
    return [j for j, cells in columns if any(map(is_number, cells)) and not any(map(is_word, cells))]


def lay_out(grid: Grid, options: Options) -> Source:
    """The table that a grid holds."""
    (number, first), columns, notes = grid.top[-1], _without_empty_rows(grid.columns), []
    if len(grid.top) > 1:
        notes.append(f"the title above {grid.unit} {number} skipped")
    if len(first) < len(columns):
        first = _complete_header(first, columns, grid)
    # A column's place among those of the file is what messages name.
    used = [j for j, column in enumerate(columns) if first[j] or _filled(column).any()]
    first, columns = [first[j] for j in used], [columns[j] for j in used]
    sample = list(zip(*([cell.strip() for cell in column[:8].to_pylist()] for column in columns), strict=True))
    header = _is_header(first, sample, columns) if options.header is None else options.header
    if not header:
        columns = [pa.chunked_array([[cell], *column.chunks]) for cell, column in zip(first, columns, strict=True)]
        notes.append("no header")

    def where(row: int) -> str:
        return f"{grid.unit} {grid.number_of(row - (not header)) if header or row else number}"

    in_rows = options.variables_in_rows
    if in_rows is None:
        in_rows = _runs_in_rows(first if header else None, columns, sample, options)
    if in_rows:
        return _transposed(columns, notes, lambda column, row: where(column), named=header or is_word(first[0]))

    numeric = _numeric_columns(sample[1:])
    if header and options.header is None and len(numeric) > 1 and all(_is_heading(sample[0][j]) for j in numeric):
        raise ValueError(
            f"There is text above the numbers in {where(0)}, such as {sample[0][numeric[0]]!r}. If it holds the names, "
            "give skip_rows. If it holds units, delete it."
        )
    names, row_names = first if header else [f"x{j}" for j in range(len(first))], None
    if len(names) > 1 and names[0] in ("", "Unnamed: 0"):
        row_names, names, columns, used = columns[0], names[1:], columns[1:], used[1:]
        notes.append("the unnamed first column taken as row names")
    for j in (j for j, name in enumerate(names) if not name):
        if _filled(columns[j]).mean() > 0.5:
            raise ValueError(
                f"Column {used[j] + 1} has no name in {grid.unit} {number}. Name it, or give skip_rows if the header "
                "is further down."
            )
        notes.append(f"the remarks in the unnamed column {used[j] + 1} left out")
    columns = [column for name, column in zip(names, columns, strict=True) if name]
    return Source(
        [name for name in names if name],
        len(columns[0]),
        lambda positions: [columns[j] for j in positions],
        notes,
        row_names=row_names,
        written=True,
        place=lambda column, row: where(row),
    )


def _is_heading(cell: str) -> bool:
    return is_word(cell) or cell == "-"


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    return pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()


def _without_empty_rows(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    filled = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        filled |= _filled(column)
        if filled.all():
            return columns
    return pa.table(columns, names=[""] * len(columns)).filter(filled).columns


def _complete_header(first: list[str], columns: list[pa.ChunkedArray], grid: Grid) -> list[str]:
    """A header that is one cell short: the rows end in a separator, or start with R's row names."""
    if not _filled(columns[-1]).any():
        return [*first, ""]
    if len(pc.unique(columns[0])) < len(columns[0]):
        raise ValueError(
            f"The header has {len(first)} cells, but {grid.unit} {grid.number_of(0)} has {len(columns)}. The first "
            "column repeats values, so it is not row names. Name every column, or give sep or skip_rows."
        )
    return ["", *first]


def _is_header(first: list[str], sample: Sequence[Sequence[str]], columns: list[pa.ChunkedArray]) -> bool:
    """Whether the first row names the columns. Numbers do when they are unlike the numbers below them."""
    numeric = _numeric_columns(sample)
    numbers = [first[j] for j in numeric if is_number(first[j])]
    if not numbers or not first[0] or any(is_word(first[j]) for j in numeric):
        return True
    if re.fullmatch(f"({_VARIABLE.pattern}|{_OBSERVATION.pattern}|id){_SUFFIX}", fold(first[0])):
        return True
    texts = sorted(set(range(len(first))) - {*numeric})
    repeating = [j for j in texts if len(pc.unique(columns[j])) < len(columns[j])]
    if repeating and all(first[j] and pc.index(columns[j], first[j]).as_py() < 0 for j in repeating):
        return True
    if len(set(numbers)) < len(numeric) or not all(map(str.isdecimal, numbers)):
        return False
    below = [row[j] for row in sample for j in numeric if is_number(row[j])]
    fractional = 2 * sum("." in cell or "," in cell for cell in below) > len(below)
    return fractional or (len(numbers) > 4 and all(int(a) < int(b) for a, b in pairwise(numbers)))


def _runs_in_rows(
    header: list[str] | None, columns: list[pa.ChunkedArray], sample: Sequence[Sequence[str]], options: Options
) -> bool:
    """Whether the variables are in rows. A wide matrix that gives no sign either way is refused."""
    n_rows, n_columns = len(columns[0]), len(columns) - 1
    if n_rows < 2 or n_columns < 2 or not all(is_word(row[0]) for row in sample):
        return False
    if len(pc.unique(columns[0])) < 0.9 * n_rows:
        return False
    if asked := {fold(name) for name in (*options.wanted, *options.labels)}:
        if asked & set(map(fold, header or [])):
            return False
        if asked & set(map(fold, columns[0].to_pylist())):
            return True
    if len(_numeric_columns(sample)) < 0.9 * n_columns:
        return False
    wide = n_columns > n_rows
    if header is None:
        return wide or not _are_serial(columns[0][:HEAD].to_pylist())
    corner, across, down = fold(header[0]), header[1:HEAD], columns[0][:HEAD].to_pylist()
    if re.fullmatch(_VARIABLE.pattern + _SUFFIX, corner):
        return True
    if _OBSERVATION.match(corner) or _all_like(_OBSERVATION, down) or _all_like(_VARIABLE, across):
        return False
    if _all_like(_OBSERVATION, across) or _all_like(_VARIABLE, down):
        return True
    if not wide or (_are_serial(down) and not _are_serial(across)):
        return False
    if _are_serial(across) and not _are_serial(down) and n_columns >= 10 * n_rows:
        return True
    if corner not in ("", "id", "name", "unnamed:0") and n_columns < 20:
        return False
    raise ValueError(
        f"The variables could be the {n_rows:,} rows ({down[0]!r}, ...) or the {n_columns:,} columns "
        f"({across[0]!r}, ...). Give variables_in_rows=True or variables_in_rows=False."
    )


def _all_like(pattern: re.Pattern[str], names: list[str]) -> bool:
    return all(pattern.match(fold(name)) for name in names)


def _are_serial(names: list[str]) -> bool:
    """Whether names differ mostly in their numbers, as those of samples do."""
    stems = Counter(re.sub(r"\d+", "", name) for name in names)
    return len(stems) <= max(1, len(names) // 10)


def _transposed(
    columns: list[pa.ChunkedArray], notes: list[str], place: Callable[[int, int], str], *, named: bool
) -> Source:
    n_variables = len(columns[0])
    names = [tidy(cell) for cell in columns[0].to_pylist()] if named else [f"x{i}" for i in range(n_variables)]
    if "" in names:
        raise ValueError(f"The variable in {place(names.index(''), 0)} has no name.")
    columns = columns[1:] if named else columns

    def load(positions: list[int]) -> list[pa.ChunkedArray]:
        chosen = pa.table(columns, names=[""] * len(columns)).take(pa.array(positions, pa.int64()))
        cells = pa.concat_arrays([chunk for column in chosen.columns for chunk in column.chunks])
        return [pa.chunked_array([cells.take(np.arange(k, len(cells), len(positions)))]) for k in range(len(positions))]

    return Source(names, len(columns), load, notes, written=True, transposed=True, place=place)

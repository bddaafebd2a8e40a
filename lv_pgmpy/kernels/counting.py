"""Contingency tables of a family, and of the family with each candidate parent added.

Only the cells that hold rows exist, so memory follows the rows and not the parent configurations. The rows start as
one cell, which each variable of the family splits in turn. While cells are few each is a bitset, and splitting is
counting common bits; otherwise each row carries its cell's number.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lv_pgmpy.kernels.bitsets import (
    COUNT_BITS,
    ROWS_PER_BLOCK,
    TILE,
    WORDS_PER_BLOCK,
    count_common,
    empty_bitsets,
    has_bit,
)
from lv_pgmpy.kernels.compiling import inlined, kernel

# Past this many intersections for one candidate, a pass over the rows is cheaper.
_INTERSECTIONS = 600
_MASK_BYTES = 64 << 20
# Past this many strata, writing the masks costs more than their narrow spans save.
_MOST_STRATA = 8
# Candidates are counted in batches that stay in the processor's cache.
_BATCH_ENTRIES = 8192
# The columns of `Tally.cells`.
COUNT, KEY, FIRST, STOP = range(4)


class Rows(NamedTuple):
    """Discrete data, shared by all threads."""

    codes: np.ndarray  # uint16, variables by rows
    offset: np.ndarray  # variable v's states are numbered offset[v]:offset[v + 1] in `bits` and `extent`
    bits: np.ndarray  # the rows of each state
    extent: np.ndarray  # the first block, and the one past the last, in which each state has rows
    stretches: np.ndarray  # a first block, the one past the last, and how many copies each of their rows stands for
    counted: np.ndarray  # bitsets of the rows that count towards a node's own term
    n_counted: np.ndarray
    pattern: np.ndarray  # which of `counted` is each node's


class Tally(NamedTuple):
    """One thread's scratch. `cells` and `masks` have two sides: splitting reads one and writes the other."""

    cells: np.ndarray
    masks: np.ndarray
    cell_of: np.ndarray
    table: np.ndarray  # counts, states by cells, flattened
    path: np.ndarray  # the variables that split the rows, in order


def new_tally(rows: Rows, n_strata: int = 1) -> Tally:
    """Scratch for `rows`. Each stratum has its own blocks, so its cells add nothing to the others' cost."""
    n_variables, n_rows = rows.codes.shape
    n_states = np.diff(rows.offset)
    n_masks = int(
        _INTERSECTIONS
        * min(n_strata, _MOST_STRATA, rows.bits.shape[1] // WORDS_PER_BLOCK)
        / max(1, n_states.mean() - 1)
    )
    n_masks = (min(n_masks, _MASK_BYTES * 4 // n_rows) // TILE + 1) * TILE
    return Tally(
        cells=np.empty((2, n_rows + 1, 4), dtype=np.int64),
        masks=empty_bitsets(2 * n_masks, n_rows).reshape(2, n_masks, -1),
        cell_of=np.empty(n_rows, dtype=np.uint32),
        table=np.empty(max(_BATCH_ENTRIES, (n_rows + TILE) * int(n_states.max())), dtype=np.uint32),
        path=np.empty(n_variables + 1, dtype=np.int32),
    )


@inlined
def n_states(rows: Rows, v: int) -> int:
    return rows.offset[v + 1] - rows.offset[v]


@inlined
def largest_count(rows: Rows) -> int:
    """A bound on any cell's count."""
    last = rows.stretches[len(rows.stretches) - 1]
    return rows.codes.shape[1] * last[2]


@inlined
def row_length(n_cells: int) -> int:
    """The entries that a table has for each state. The spare ones take the rows that do not count, and whatever the
    last tile of masks holds."""
    return n_cells // TILE * TILE + TILE


@kernel
def _split(rows: Rows, tally: Tally, side: int, n_cells: int, as_bits: bool, variables: np.ndarray) -> int:
    """Count each cell by the states of as many of `variables` as fit in the table, and return how many did."""
    cells, masks, table, cell_of = tally.cells[side], tally.masks[side], tally.table, tally.cell_of
    stride, used, taken = row_length(n_cells), 0, 0
    while taken < len(variables) and (taken == 0 or used + n_states(rows, variables[taken]) * stride <= _BATCH_ENTRIES):
        used += n_states(rows, variables[taken]) * stride
        taken += 1
    for i in range(used):
        table[i] = 0
    if not as_bits:
        start = 0
        for u in variables[:taken]:
            codes, counts = rows.codes[u], table[start:]
            for stretch in rows.stretches:
                stop, copies = min(stretch[1] * ROWS_PER_BLOCK, len(codes)), np.uint32(stretch[2])
                for i in range(np.uint64(stretch[0] * ROWS_PER_BLOCK), np.uint64(stop)):
                    counts[np.uint64(codes[i]) * np.uint64(stride) + np.uint64(cell_of[i])] += copies
            start += n_states(rows, u) * stride
        return taken
    for stretch in rows.stretches:
        copies = stretch[2]
        for c in range(0, n_cells, TILE):
            first, stop, start = cells[c, FIRST], cells[c, STOP], c
            for t in range(c + 1, min(c + TILE, n_cells)):
                first, stop = min(first, cells[t, FIRST]), max(stop, cells[t, STOP])
            first, stop = max(first, stretch[0]), min(stop, stretch[1])
            for u in variables[: taken if first < stop else 0]:
                for state in range(rows.offset[u], rows.offset[u + 1] - 1):
                    packed = count_common(masks, c, rows.bits, state, first, stop)
                    for t in range(TILE):
                        table[np.uint64(start + t)] += (packed >> (t * COUNT_BITS) & ((1 << COUNT_BITS) - 1)) * copies
                    start += stride
                start += stride
    start = 0
    for u in variables[:taken]:
        # The last state has the rows that the others left.
        last = start + (n_states(rows, u) - 1) * stride
        for c in range(n_cells):
            table[np.uint64(last + c)] = cells[c, COUNT]
        while start < last:
            for c in range(n_cells):
                table[np.uint64(last + c)] -= table[np.uint64(start + c)]
            start += stride
        start += stride
    return taken


@inlined
def _start(rows: Rows, tally: Tally, v: int, as_bits: bool) -> None:
    """Make one cell of the rows that count for node `v`."""
    pattern, n_blocks = rows.pattern[v], rows.bits.shape[1] // WORDS_PER_BLOCK
    cell = tally.cells[0, 0]
    cell[COUNT] = rows.n_counted[pattern]
    cell[KEY], cell[FIRST], cell[STOP] = 0, 0, n_blocks
    if as_bits:
        for w in range(rows.bits.shape[1]):
            tally.masks[0, 0, w] = rows.counted[pattern, w]
    else:
        for i in range(len(tally.cell_of)):
            tally.cell_of[i] = not has_bit(rows.counted, pattern, i)


@inlined
def _refine(rows: Rows, tally: Tally, side: int, n_cells: int, as_bits: bool, u: int, is_parent: bool) -> int:
    """Turn the occupied entries of the table into the next cells. Return their number, or -1 if masks run out."""
    old, new, table, width = tally.cells[side], tally.cells[1 - side], tally.table, n_states(rows, u)
    stride, made = row_length(n_cells), 0
    for c in range(n_cells):
        for x in range(width):
            count, state = table[x * stride + c], rows.offset[u] + x
            if count == 0:
                continue
            first, stop = max(old[c, FIRST], rows.extent[state, 0]), min(old[c, STOP], rows.extent[state, 1])
            new[made, COUNT], new[made, FIRST], new[made, STOP] = count, first, stop
            new[made, KEY] = made if is_parent else old[c, KEY] * width + x
            if as_bits:
                if made == tally.masks.shape[1]:
                    return -1
                source, target, bits = tally.masks[side, c], tally.masks[1 - side, made], rows.bits[state]
                for w in range(len(bits)):
                    target[w] = source[w] & bits[w]
            table[x * stride + c] = made
            made += 1
    if not as_bits:
        for x in range(width):
            table[x * stride + n_cells] = made
        codes, cell_of = rows.codes[u], tally.cell_of
        for i in range(len(codes)):
            cell_of[i] = table[np.uint64(codes[i]) * np.uint64(stride) + np.uint64(cell_of[i])]
    return made


@kernel
def _tabulate(rows: Rows, tally: Tally, v: int, n_parents: int, depth: int) -> tuple[int, bool]:
    """Split node `v`'s rows by `tally.path[:depth]`. The cells end on side `depth % 2`, and their counts in the table.

    A cell's key is the number of its parent configuration, followed by one digit for each later variable.
    """
    as_bits, level, n_cells = True, 0, 1
    while level < depth:
        if level == 0:
            _start(rows, tally, v, as_bits)
        _split(rows, tally, level % 2, n_cells, as_bits, tally.path[level : level + 1])
        n_cells = _refine(rows, tally, level % 2, n_cells, as_bits, tally.path[level], level < n_parents)
        level += 1
        if n_cells < 0:
            as_bits, level, n_cells = False, 0, 1
    for c in range(n_cells):
        tally.table[c] = tally.cells[depth % 2, c, COUNT]
    return n_cells, as_bits


@inlined
def holds(members: np.ndarray, u: int) -> bool:
    found = False
    for member in members:
        found |= member == u
    return found


def toggling(family_score: Callable[..., float]) -> Any:
    """The kernel that scores every toggle of a node's parents, given the one that scores a table.

    `family_score(model, v, parents, cells, table, width, n_configurations)` gets `width` rows of counts, one for each
    state of the added parent. The model has `rows`, `tally` and `strata`: a variable to split by after the parents,
    or -1.
    """

    @kernel
    def score_toggles(model: Any, v: int, parents: np.ndarray, candidates: np.ndarray, out: np.ndarray) -> float:
        rows, tally = model.rows, model.tally
        score, n_configurations, depth, n_cells, as_bits = 0.0, 1.0, 0, 0, True
        # The last turn removes nothing, and leaves the family's own cells for the candidates to split.
        for i in range(len(candidates) + 1):
            removed = candidates[i] if i < len(candidates) else -1
            if removed >= 0 and not holds(parents, removed):
                continue
            n_configurations, n_parents = 1.0, 0
            for u in parents:
                if u != removed:
                    tally.path[n_parents] = u
                    n_parents += 1
                    n_configurations *= n_states(rows, u)
            tally.path[n_parents] = model.strata
            depth = n_parents + (2 if model.strata >= 0 else 1)
            tally.path[depth - 1] = v
            n_cells, as_bits = _tabulate(rows, tally, v, n_parents, depth)
            family, cells = tally.path[:n_parents], tally.cells[depth % 2, :n_cells]
            score = family_score(model, v, family, cells, tally.table, np.int64(1), n_configurations)
            if removed >= 0:
                out[i] = score
        cells, family, done = tally.cells[depth % 2, :n_cells], tally.path[: len(parents) + 1], 0
        while done < len(candidates):
            taken, start = _split(rows, tally, depth % 2, n_cells, as_bits, candidates[done:]), 0
            for i in range(done, done + taken):
                width = n_states(rows, candidates[i])
                if not holds(parents, candidates[i]):
                    family[len(parents)] = candidates[i]
                    out[i] = family_score(model, v, family, cells, tally.table[start:], width, n_configurations * width)
                start += width * row_length(n_cells)
            done += taken
        return score

    return score_toggles


def extents(bits: np.ndarray) -> np.ndarray:
    """For each bitset its first occupied block, and the one past its last."""
    occupied = bits.reshape(len(bits), -1, WORDS_PER_BLOCK).max(axis=2) > 0
    return np.column_stack([occupied.argmax(axis=1), occupied.shape[1] - occupied[:, ::-1].argmax(axis=1)])

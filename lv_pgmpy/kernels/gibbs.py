"""Redrawing the missing cells of discrete data from a network, with its tables integrated out."""

from typing import NamedTuple

import numpy as np

from lv_pgmpy.kernels.compiling import entry, inlined
from lv_pgmpy.kernels.randomness import uniform


class Tables(NamedTuple):
    """All the nodes' count tables, end to end. A table's row is the counts of the node's states, then their total."""

    counts: np.ndarray
    row: np.ndarray  # nodes by data rows: where in `counts` the row for that data row's parent configuration starts
    n_states: np.ndarray
    alpha: np.ndarray  # each node's pseudo-count for one cell
    counted: np.ndarray  # bool, nodes by data rows: the node follows its parents there
    first_child: np.ndarray  # node v's children are at first_child[v]:first_child[v + 1] in the next two
    child: np.ndarray
    stride: np.ndarray  # how far the child's row moves for each state of the node


@inlined
def _count(tables: Tables, codes: np.ndarray, v: int, i: int, change: int) -> None:
    tables.counts[tables.row[v, i] + codes[v, i]] += change
    tables.counts[tables.row[v, i] + tables.n_states[v]] += change


@inlined
def _predict(tables: Tables, v: int, row: int, state: int) -> float:
    r, alpha = tables.n_states[v], tables.alpha[v]
    return (tables.counts[row + state] + alpha) / (tables.counts[row + r] + r * alpha)


@entry
def redraw(tables: Tables, codes: np.ndarray, holes: np.ndarray, random: np.ndarray, weights: np.ndarray) -> None:
    """One Gibbs sweep over `holes`, which are pairs of a node and a data row."""
    for h in range(len(holes)):
        v, i = holes[h, 0], holes[h, 1]
        old, r = codes[v, i], tables.n_states[v]
        _count(tables, codes, v, i, -1)
        for state in range(r):
            weights[state] = _predict(tables, v, tables.row[v, i], state)
        for j in range(tables.first_child[v], tables.first_child[v + 1]):
            c, top = tables.child[j], 0.0
            if tables.counted[c, i]:
                _count(tables, codes, c, i, -1)
                for state in range(r):
                    row = tables.row[c, i] + (state - old) * tables.stride[j]
                    weights[state] *= _predict(tables, c, row, codes[c, i])
                    top = max(top, weights[state])
                for state in range(r):
                    weights[state] /= top
        left, new = uniform(random) * weights[:r].sum(), 0
        while new < r - 1 and left >= weights[new]:
            left -= weights[new]
            new += 1
        codes[v, i] = new
        _count(tables, codes, v, i, 1)
        for j in range(tables.first_child[v], tables.first_child[v + 1]):
            c = tables.child[j]
            if tables.counted[c, i]:
                tables.row[c, i] += (new - old) * tables.stride[j]
                _count(tables, codes, c, i, 1)

"""Which of a DAG's arcs have a direction that the data, targets, prior and constraints can tell."""

import numpy as np

from lv_pgmpy.kernels.compiling import inlined, kernel
from lv_pgmpy.kernels.walk import Space, Walk


@inlined
def _adjacent(arc: np.ndarray, a: int, b: int) -> bool:
    return arc[a, b] or arc[b, a]


@inlined
def _is_forced(walk: Walk, fixed: np.ndarray, u: int, v: int) -> bool:
    """Whether turning u→v round would lose a v-structure, or (Meek's rules) force a cycle or a new v-structure."""
    arc, parents, n_parents = walk.arc, walk.parents, walk.n_parents
    for i in range(n_parents[u]):
        if fixed[u, i] and not _adjacent(arc, parents[u, i], v):
            return True
    for i in range(n_parents[v]):
        w = parents[v, i]
        if w != u and not _adjacent(arc, w, u):
            return True
        if w == u or not fixed[v, i]:
            continue
        for j in range(n_parents[w]):
            x = parents[w, j]
            if fixed[w, j] and (x == u or (_adjacent(arc, x, u) and not _adjacent(arc, x, v))):
                return True
        for j in range(i):
            x = parents[v, j]
            if x != u and fixed[v, j] and not _adjacent(arc, x, w) and not (arc[u, x] and arc[u, w]):
                return True
    return False


@kernel
def tally_arcs(
    space: Space, walk: Walk, symmetric: np.ndarray, fixed: np.ndarray, directed: np.ndarray, tied: np.ndarray
) -> None:
    """Count each arc as directed, or as tied both ways, and mark the directed ones in `fixed`.

    `symmetric` marks, by slot, the arcs that score the same as their reverse when they stand alone.
    """
    n = len(walk.n_parents)
    for v in range(n):
        for i in range(walk.n_parents[v]):
            fixed[v, i] = not symmetric[v, space.slot[v, walk.parents[v, i]]]
    settled = False
    while not settled:
        settled = True
        for v in range(n):
            for i in range(walk.n_parents[v]):
                if not fixed[v, i] and _is_forced(walk, fixed, walk.parents[v, i], v):
                    fixed[v, i], settled = True, False
    for v in range(n):
        for i in range(walk.n_parents[v]):
            u = walk.parents[v, i]
            if fixed[v, i]:
                directed[v, space.slot[v, u]] += 1
            else:
                tied[v, space.slot[v, u]] += 1
                tied[u, space.slot[u, v]] += 1

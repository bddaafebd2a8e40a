"""Any score, with some parents standing in under other numbers."""

from typing import Any, NamedTuple

import numpy as np
from numba import carray

from lv_pgmpy.kernels.scoring import CompiledScore, call_score


class Aliased(NamedTuple):
    pointers: tuple[int, int]  # the score that does the work
    alias: np.ndarray  # effect by cause: the number that it knows the cause by
    parents: np.ndarray  # scratch
    candidates: np.ndarray


@CompiledScore
def aliased(model: Any, v: int, parents: Any, k: int, candidates: Any, m: int, out: Any) -> float:
    pointers, alias, old, new = model[0]
    for i in range(k):
        old[i] = alias[v, parents[i]]
    for i in range(m):
        new[i] = alias[v, candidates[i]]
    return call_score(pointers, v, old[:k], new[:m], carray(out, m))

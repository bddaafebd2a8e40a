"""Finding the rows that repeat one another."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

# With a larger share of distinct rows, merging the rest does not pay.
_MOST_DISTINCT = 0.7


def repeats(columns: Iterable[tuple[np.ndarray, int]], n_rows: int) -> tuple[np.ndarray, np.ndarray] | None:
    """One row of each distinct kind, and every row's kind; or None if few rows repeat.

    Each column comes with its number of states, and holds codes from -1 up.
    """
    key, bound = np.zeros(n_rows, dtype=np.int64), 1
    for codes, n_states in columns:
        if bound * (int(n_states) + 1) >= 1 << 62:
            key, distinct = pd.factorize(key)
            if (bound := len(distinct)) > _MOST_DISTINCT * n_rows:
                return None
        key *= n_states + 1
        key += codes
        bound *= int(n_states) + 1
    kind, distinct = pd.factorize(key)
    example = np.empty(len(distinct), dtype=np.intp)
    example[kind] = np.arange(n_rows)
    return None if len(distinct) > _MOST_DISTINCT * n_rows else (example, kind)

"""Scores written in Python, called from the compiled search."""

import ctypes
import inspect
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lv_pgmpy.engine.scorers import Scorer, patterns
from lv_pgmpy.kernels.scoring import Bound, PythonFill
from lv_pgmpy.lazy import lazy
from lv_pgmpy.study import Study

_REMEMBERED_FAMILIES = 1 << 18


def rebuilt(original: Any, data: pd.DataFrame, **overrides: Any) -> Any:
    """An object of the same class and settings as a pgmpy score or test, on other data."""
    names = list(inspect.signature(type(original)).parameters)[1:]
    # pgmpy overwrites state_names with those of the first data, whose columns may not be these.
    settings = {name: getattr(original, name) for name in names if hasattr(original, name) and name != "state_names"}
    try:
        return type(original)(data, **settings | overrides)
    except TypeError as error:
        raise TypeError(
            f"Experiments and resampling need a {type(original).__name__} on other rows than its own, so its class "
            f"must take the data first and keep its other parameters as attributes: {error}"
        ) from error


def observed_frame(study: Study, rows: Any = slice(None)) -> pd.DataFrame:
    """Decoded rows for pgmpy, whose BDeu goes wrong on a declared state that never occurs."""
    frame = study.frame()[rows]
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


class PythonScorer(Scorer):
    """Any pgmpy structure score.

    Parameters
    ----------
    study : the data.
    build : makes the score from a DataFrame. Each node's score sees the rows in which it was not a target.
    """

    compiled = False

    def __init__(self, study: Study, build: Callable[[pd.DataFrame], Any]) -> None:
        super().__init__(study)
        self.build = build
        self.error: BaseException | None = None

    @lazy
    def _local_score(self) -> Callable[[int, tuple[int, ...]], float]:
        masks, pattern = patterns(self.study.counted)
        scores = [
            self.build(observed_frame(self.study, np.repeat(m, self.study.sizes))) if m.any() else None for m in masks
        ]
        names: tuple[Hashable, ...] = self.study.variables

        @lru_cache(_REMEMBERED_FAMILIES)
        def local_score(v: int, parents: tuple[int, ...]) -> float:
            if (score := scores[pattern[v]]) is None:
                return 0.0
            value = float(score.local_score(names[v], tuple(names[u] for u in parents)))
            if np.isnan(value) or value == np.inf or not (parents or np.isfinite(value)):
                given = [names[u] for u in parents]
                raise ValueError(f"scoring_method gives {value} for {names[v]!r} with the parents {given}.")
            # A family that the score rules out must still be finite, or a random start could never leave it.
            return max(value, -1e9 * (1 + len(parents))) + len(parents) * score.structure_prior_ratio("+")

        return local_score

    def _bind(self) -> Bound:
        local_score = self._local_score

        def fill(_: Any, v: int, parents: Any, k: int, candidates: Any, m: int, out: Any) -> float:
            # An exception cannot cross compiled code, so it waits for `check` while the search winds down.
            try:
                if self.error is None:
                    present = set(parents[:k])
                    for i, u in enumerate(candidates[:m]):
                        out[i] = local_score(v, tuple(sorted(present ^ {u})))
                    return local_score(v, tuple(sorted(present)))
            except BaseException as error:
                self.error = error
            for i in range(m):
                out[i] = -np.inf
            return 0.0

        callback = PythonFill(fill)
        return Bound((ctypes.cast(callback, ctypes.c_void_p).value or 0, 0), callback)

    def check(self) -> None:
        if self.error is not None:
            raise self.error

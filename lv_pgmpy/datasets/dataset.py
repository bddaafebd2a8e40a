"""What every loader and the simulator return."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import pandas as pd

EXPERIMENT = "experiment"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """The rows of several experiments, what each one targeted, and the true network.

    Fit any estimator with ``estimator.fit(study.data, **study.design)``.

    Attributes
    ----------
    data : pandas.DataFrame
        One column a variable, and one that names each row's experiment.
    experiment : str
        The name of that column.
    targets : dict
        Each experiment's announced targets, as a tuple of variables. It is empty for an observational one.
    truth : networkx.DiGraph
        The true network, over all the variables.
    hidden : dict
        The variables that each experiment hit unannounced, where those are known.
    name : str
        A short label for tables and figures.
    source : str
        Whom to credit.

    Examples
    --------
    >>> from lv_pgmpy.datasets import simulate
    >>> study = simulate("asia", n_observational=1, targets=["smoke"], random_state=0)
    >>> study
    Dataset('asia', 1,000 rows, 8 variables, 2 experiments, 8 true arcs)
    >>> study.design
    {'experiment': 'experiment', 'targets': {'observational_1': (), 'do(smoke)': ('smoke',)}}
    """

    data: pd.DataFrame
    experiment: str = EXPERIMENT
    targets: dict[Hashable, tuple[Hashable, ...]]
    truth: nx.DiGraph
    hidden: dict[Hashable, tuple[Hashable, ...]] = field(default_factory=dict)
    name: str = "study"
    source: str = ""

    @property
    def variables(self) -> list[Hashable]:
        """The columns of `data`, less the experiment's."""
        return [name for name in self.data.columns if name != self.experiment]

    @property
    def design(self) -> dict[str, Any]:
        """The keyword arguments that `fit` and `score` take beside the data."""
        return {"experiment": self.experiment, "targets": dict(self.targets)}

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, {len(self.data):,} rows, {len(self.variables):,} variables, "
            f"{self.data[self.experiment].nunique():,} experiments, {self.truth.number_of_edges():,} true arcs)"
        )

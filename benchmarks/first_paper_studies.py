"""The nine studies of the Learn and Vote paper (Sinha, Tadepalli and Ramsey), and the figures that it prints."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from lv_pgmpy.datasets import Dataset

# The paper's columns, with our names for them.
METHODS = {
    "PC": "pc",
    "GDS": "gds",
    "GIES": "gies",
    "ICP": "icp",
    "Simy": "simy",
    "Sachs et al.": "pool",
    "Learn and Vote": "vote",
}

# The F1 scores of the paper's Table 1.
PUBLISHED = pd.DataFrame.from_dict(
    {
        "Lizards": [1, 1, 1, 0, 1, 0.667, 0.667],
        "Asia 1": [0.857, 0.625, 0.625, 0.666, 0.444, 0.824, 0.857],
        "Asia 2": [0.857, 0.8, 0.8, 0.666, 0.493, 0.706, 0.857],
        "gmInt": [0.75, 0.94, 0.94, 0.545, 0.94, 0.8, 0.857],
        "Sachs": [0.47, 0.572, 0.522, 0.62, 0.584, 0.756, 0.89],
        "Insurance 1": [0.411, 0.352, 0.343, 0.368, np.nan, 0.689, 0.643],
        "Insurance 2": [0.411, 0.386, 0.392, 0.316, np.nan, 0.535, 0.552],
        "Alarm 1": [0.526, 0.232, 0.26, 0.38, np.nan, 0.52, 0.468],
        "Alarm 2": [0.526, 0.432, 0.47, 0.311, np.nan, 0.675, 0.7],
    },
    orient="index",
    columns=list(METHODS),
)


def load_studies(folder: Path) -> dict[str, Any]:
    """Each study as `compare` takes it: the arguments of a simulation, or a data set."""
    lizards, arcs = _read(folder / "lizards")
    network = DiscreteBayesianNetwork(list(arcs.edges))
    network.fit(lizards)
    gmint, arcs = _read(folder / "gmint")
    return {
        "Lizards": _fat_hand(network, 1, 2),
        "Asia 1": _fat_hand("asia", 1, 1),
        "Asia 2": _fat_hand("asia", 1, 2),
        "gmInt": _dataset(gmint.assign(experiment=gmint["target"].replace("", "observational")), arcs),
        "Sachs": _dataset(*_read(folder / "sachs")),
        "Insurance 1": _fat_hand("insurance", 1, 5),
        "Insurance 2": _fat_hand("insurance", 3, 8),
        "Alarm 1": _fat_hand("alarm", 3, 6),
        "Alarm 2": _fat_hand("alarm", 5, 10),
    }


def subsample(study: Dataset, n_rows: int, seed: int) -> Dataset:
    """The study with so many rows drawn from each experiment."""
    return replace(study, data=study.data.groupby(study.experiment).sample(n_rows, random_state=seed))


def only(study: Dataset, *experiments: str) -> Dataset:
    """The study with only these experiments."""
    rows = study.data[study.experiment].isin(experiments)
    return replace(study, data=study.data[rows], targets={label: study.targets[label] for label in experiments})


def _fat_hand(network: Any, n_observational: int, n_interventional: int) -> dict[str, Any]:
    sizes = {"n_observational": n_observational, "n_interventional": n_interventional}
    return {"network": network, "regime": "fat_hand", **sizes}


def _read(folder: Path) -> tuple[pd.DataFrame, nx.DiGraph]:
    arcs = pd.read_csv(folder / "truth.csv").iloc[:, :2].to_numpy().tolist()
    return pd.read_csv(folder / "data.csv", keep_default_na=False), nx.DiGraph(arcs)


def _dataset(table: pd.DataFrame, truth: nx.DiGraph) -> Dataset:
    targets = table.groupby("experiment")["target"].first()
    announced: dict = {label: (target,) if target else () for label, target in targets.items()}
    return Dataset(data=table.drop(columns="target"), targets=announced, truth=truth)

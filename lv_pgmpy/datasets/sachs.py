"""The T-cell signalling study of Sachs et al. (2005)."""

from typing import Literal

import numpy as np
import pandas as pd
from pgmpy.base import DAG

from lv_pgmpy.datasets.dataset import EXPERIMENT, Dataset

_CHILDREN = {
    "raf": ["mek"],
    "mek": ["erk"],
    "plc": ["pip2", "pkc"],
    "pip2": ["pkc"],
    "pip3": ["plc", "pip2", "akt"],
    "erk": ["akt"],
    "akt": [],
    "pka": ["raf", "mek", "erk", "akt", "p38", "jnk"],
    "pkc": ["raf", "mek", "pka", "p38", "jnk"],
    "p38": [],
    "jnk": [],
}

# Each experiment's reagent, as the continuous file heads its indicator, and targets, in the discrete file's order.
_EXPERIMENTS = {
    "pka_activated": ("b2camp", ("pka",)),
    "no_target_1": ("cd3_cd28", ()),
    "akt_inhibited": ("aktinhib", ("akt",)),
    "pkc_inhibited": ("g0076", ("pkc",)),
    "pip2_inhibited": ("psitect", ("pip2",)),
    "mek_inhibited": ("u0126", ("mek",)),
    "no_target_2": ("icam2", ()),
    "pkc_activated": ("pma", ("pkc",)),
    "no_target_3": ("ly", ()),
}
_DISCRETE_ROWS = 600
_CHANGED = "pgmpy's Sachs file is not laid out as expected, so its rows cannot be assigned to experiments."


def load_sachs(kind: Literal["discrete", "continuous"] = "discrete") -> Dataset:
    """Flow cytometry of 11 signalling molecules in human T cells, under nine conditions.

    pgmpy downloads the one file from the Hugging Face hub on first use, and reads it from its cache after that.

    Parameters
    ----------
    kind : {"discrete", "continuous"}
        ``"discrete"`` is pgmpy's ``sachs_discrete``: 600 cells an experiment, at levels 1 to 3. ``"continuous"`` is
        the measurements in ``sachs_mixed``: all 7,466 cells, as ln(intensity + 10).

    Returns
    -------
    Dataset
        Variables have pgmpy's names. Six experiments have a target. The three others are stimulation alone
        (``no_target_1``), with ICAM-2 (``no_target_2``), and with LY294002 (``no_target_3``), whose target was not
        measured. The truth is the 20 arcs that the Learn and Vote and Kg2Causal papers score against. `hidden` is
        empty, because nobody knows what else the reagents hit.

    Raises
    ------
    ConnectionError
        If the file is not cached and cannot be downloaded.
    """
    if kind not in ("discrete", "continuous"):
        raise ValueError(f"kind must be 'discrete' or 'continuous', not {kind!r}.")
    from pgmpy.datasets.sachs import SachsDiscrete, SachsMixed

    loader = SachsDiscrete if kind == "discrete" else SachsMixed
    try:
        # `load_dataset` would also download a graph and a knowledge file.
        table = loader.load_dataframe()
    except OSError as error:
        raise ConnectionError(
            f"The Sachs data are not cached, and pgmpy could not download them from the Hugging Face hub "
            f"({loader.repo_id}). Call load_sachs once with a connection and HF_HUB_OFFLINE unset. "
            "example_study() and simulate('sachs') need no download."
        ) from error
    codes = _by_position(table) if kind == "discrete" else _by_reagent(table)
    truth = DAG()
    truth.add_nodes_from(_CHILDREN)
    truth.add_edges_from([(cause, effect) for cause, effects in _CHILDREN.items() for effect in effects])
    return Dataset(
        data=table[list(_CHILDREN)].assign(**{EXPERIMENT: pd.Categorical.from_codes(codes, list(_EXPERIMENTS))}),
        targets={label: targets for label, (_, targets) in _EXPERIMENTS.items()},
        truth=truth,
        hidden=dict.fromkeys(_EXPERIMENTS, ()),
        name=f"sachs {kind}",
        source="Sachs, Perez, Pe'er, Lauffenburger and Nolan (2005), through pgmpy's example data sets.",
    )


def _by_position(table: pd.DataFrame) -> np.ndarray:
    """The discrete file has no labels. An inhibited target is at level 1 throughout, which confirms the order."""
    codes = np.repeat(np.arange(len(_EXPERIMENTS)), _DISCRETE_ROWS)
    inhibited = {e: targets[0] for e, (label, (_, targets)) in enumerate(_EXPERIMENTS.items()) if "inhibited" in label}
    if len(table) != len(codes) or any((table.loc[codes == e, name] != 1).any() for e, name in inhibited.items()):
        raise ValueError(_CHANGED)
    return codes


def _by_reagent(table: pd.DataFrame) -> np.ndarray:
    reagents = [reagent for reagent, _ in _EXPERIMENTS.values()]
    given = table[reagents].to_numpy(dtype=int)
    # The stimulation accompanies most reagents, and names an experiment only when alone.
    given[:, reagents.index("cd3_cd28")] *= given.sum(axis=1) == 1
    if (given.sum(axis=1) != 1).any():
        raise ValueError(_CHANGED)
    return given.argmax(axis=1)

"""Small experiments whose networks are known, and each estimator at a size that suits them."""

import numpy as np
import pandas as pd

from lv_pgmpy import Kg2Causal, LearnAndVote, PartialPooling, TabuEnsemble, TabuSearch

NAMES = ("TabuSearch", "TabuEnsemble", "LearnAndVote", "PartialPooling", "Kg2Causal")


def estimator(name, known=("a", "b"), **settings):
    """Settings that a meta-estimator lacks go to the one inside it. Kg2Causal's graph holds `known`, both ways."""
    settings = {"random_state": 0, "show_progress": False} | settings
    if name in ("LearnAndVote", "Kg2Causal"):
        inner = TabuEnsemble(20, **{key: settings.pop(key) for key in ("prior", "max_indegree") if key in settings})
        if name == "LearnAndVote":
            return LearnAndVote(inner, **settings)
        return Kg2Causal([known, known[::-1]], estimator=LearnAndVote(inner), **settings)
    kind, n_starts = {"TabuSearch": (TabuSearch, 4), "TabuEnsemble": (TabuEnsemble, 20)}.get(name, (PartialPooling, 2))
    return kind(n_starts, **settings)


def arcs(model):
    return frozenset(model.causal_graph_.edges)


def random_dag(names, seed, density=0.5):
    random = np.random.default_rng(seed)
    order = random.permutation(list(names)).tolist()
    return [(u, v) for i, u in enumerate(order) for v in order[i + 1 :] if random.random() < density]


def experiments(graph, names="abc", targets=("",), n_rows=300, kind="discrete", seed=0):
    """One experiment for each entry of `targets`, whose letters it randomises, and the arguments of `fit` for them.

    Discrete variables are three-state cuts of a linear Gaussian mechanism; "mixed" has every second one discrete.
    """
    random = np.random.default_rng(seed)
    weights = {arc: random.uniform(0.7, 1.2) for arc in graph}
    labels = np.repeat([f"e{e}" for e in range(len(targets))], n_rows)
    hit = {f"e{e}": tuple(letters) for e, letters in enumerate(targets)}
    columns = {}

    def column(v):
        if v not in columns:
            free = np.repeat([v not in letters for letters in hit.values()], n_rows)
            x = free * sum(w * column(u) for (u, child), w in weights.items() if child == v)
            x = x + random.normal(size=len(labels)) * np.where(free, 0.7, 1.0)
            coded = kind == "discrete" or (kind == "mixed" and names.index(v) % 2)
            columns[v] = np.digitize(x, [-0.4, 0.4]) - 1 if coded else x
        return columns[v]

    return pd.DataFrame({v: column(v) for v in names}), {"experiment": labels, "targets": hit}


def targeted_rows(design):
    """The design as `naive` takes it."""
    labels, hit = design["experiment"], design["targets"]
    return {v: np.isin(labels, [e for e in hit if v in hit[e]]) for names in hit.values() for v in names}


def with_holes(data, share=0.1, seed=0):
    return data.mask(np.random.default_rng(seed).random(data.shape) < share)

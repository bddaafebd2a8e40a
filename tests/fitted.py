"""Fitted models that the tests of exports, plots, reports and the command share."""

from functools import cache

import numpy as np
import pandas as pd

from lv_pgmpy import LearnAndVote, TabuEnsemble
from lv_pgmpy.datasets import example_study, random_network, simulate

AWKWARD = ["p44/42", "<script>", "=1+1", "NF-κB", "$x$", 'a "b"', r"$\oops$ &amp; \n", "_%CD4, high"]


@cache
def voted():
    study = example_study()
    return LearnAndVote(TabuEnsemble(10), random_state=0, show_progress=False).fit(study.data, **study.design)


@cache
def wide():
    study = simulate(random_network(60, random_state=0), random_state=0)
    return TabuEnsemble(2, random_state=0, show_progress=False).fit(study.data, **study.design), study.truth


def chain(names, n_rows=400):
    """Each variable mostly copies the one before it."""
    flips = np.random.default_rng(0).random((n_rows, len(names))) < [0.5, *[0.1] * (len(names) - 1)]
    return pd.DataFrame(np.cumsum(flips, axis=1) % 2, columns=pd.Index(names, dtype=object))


def voted_on(names):
    """A chain over the names, in two experiments that take the first and the last name as their own."""
    data = chain(names)
    model = LearnAndVote(TabuEnsemble(5), random_state=0, show_progress=False)
    return model.fit({names[0]: data[:200], names[-1]: data[200:]})


def arcs_of(model):
    return set(model.causal_graph_.edges)

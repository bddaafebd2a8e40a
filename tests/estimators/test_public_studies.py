import naive
import numpy as np
import pandas as pd
import pytest
from small_studies import arcs

from lv_pgmpy import LearnAndVote, PartialPooling, TabuEnsemble, TabuSearch


def load(folder):
    return pd.read_csv(folder / "data.csv"), frozenset(pd.read_csv(folder / "truth.csv").itertuples(False, None))


@pytest.mark.parametrize("kind", [TabuSearch, TabuEnsemble, LearnAndVote, PartialPooling])
def test_gmint_gives_the_skeleton_and_every_identifiable_direction(public_data, kind):
    data, truth = load(public_data / "gmint")
    model = kind(random_state=0).fit(data, targets="target")
    identifiable = frozenset.intersection(*naive.equivalence_class(truth, list(model.targets_.values())))
    assert naive.skeleton(arcs(model)) == naive.skeleton(truth)
    # Bar → V5 is so weak that no single experiment directs it, which is all that a vote has.
    assert identifiable - arcs(model) <= ({("Bar", "V5")} if kind is LearnAndVote else set())


@pytest.mark.parametrize(("settings", "expected"), [({}, 0.70), ({"resample": True, "threshold": 0.85}, 0.76)])
def test_sachs_pooled(public_data, settings, expected):
    data, truth = load(public_data / "sachs")
    models = (TabuEnsemble(random_state=seed, **settings) for seed in range(3))
    graphs = [arcs(model.fit(data, experiment="experiment", targets="target")) for model in models]
    assert np.mean([2 * len(found & truth) / (len(found) + len(truth)) for found in graphs]) > expected - 0.03

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import HillClimbSearch

from lv_pgmpy import InterventionalBDeu, InterventionalBGe, KnowledgeGraph, LearnAndVote, TabuEnsemble, TabuSearch

DATA = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (60, 3)), columns=list("abc"))


@pytest.mark.parametrize("score", [InterventionalBDeu, InterventionalBGe])
def test_the_papers_odds(score):
    prior = KnowledgeGraph.from_edges([("x", "b"), ("b", "c"), ("c", "b")]).prior(DATA.columns, {"a": "x"})
    # Against no arc: ½ to ¼, ¼ to ¼, ⅜ to ¼ each way, and ⅓ to ⅓.
    for (u, v), odds in {"ab": 2, "ba": 1, "bc": 1.5, "cb": 1.5, "ac": 1}.items():
        gain = score(DATA, prior=prior).local_score(v, (u,)) - score(DATA).local_score(v, (u,))
        assert gain == pytest.approx(np.log(odds))


@pytest.mark.parametrize("arc", [("a", "b"), ("b", "a")])
def test_the_prior_orients_an_arc_in_every_search(arc):
    data = DATA.assign(b=DATA["a"])
    prior = KnowledgeGraph.from_edges([arc]).prior(data.columns, confidence=0.8)
    climb = HillClimbSearch(InterventionalBDeu(data, prior=prior), return_type="dag", show_progress=False)
    for model in (climb, TabuSearch(prior=prior), TabuEnsemble(prior=prior), LearnAndVote(TabuSearch(prior=prior))):
        assert list(model.fit(data).causal_graph_.edges) == [arc]


@pytest.mark.parametrize("confidence", [0, 1, "auto", np.nan])
def test_the_confidence_is_a_probability(confidence):
    with pytest.raises(ValueError, match="confidence must be a number above 0 and below 1"):
        KnowledgeGraph.from_edges([("a", "b")]).prior(["a", "b"], confidence=confidence)

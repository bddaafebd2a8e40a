import pickle

import naive
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import GES, PC, ExpertKnowledge, HillClimbSearch
from pgmpy.ci_tests import ChiSquare
from pgmpy.structure_score import BDeu
from small_studies import arcs, experiments, random_dag

from lv_pgmpy import EdgePrior, InterventionalBDeu, LearnAndVote, TabuEnsemble, TabuSearch

CHAIN = [("a", "b"), ("b", "c")]
wrapped = pytest.mark.parametrize("kind", [HillClimbSearch, PC, GES])


class Fixed:
    """Gives every experiment the same frequencies."""

    def __init__(self, frequencies, max_indegree=None):
        self.frequencies, self.max_indegree = frequencies, max_indegree

    def fit(self, X):
        self.edge_probabilities_ = pd.DataFrame(0.0, X.columns, X.columns)
        for arc, frequency in self.frequencies.items():
            self.edge_probabilities_.loc[arc] = frequency


def decided(frequencies, names="abc", max_indegree=None, **settings):
    return LearnAndVote(Fixed(frequencies, max_indegree), **settings).fit(experiments([], names, n_rows=20)[0])


@pytest.mark.parametrize(("truth", "expected"), [(("u", "v"), 3 / 4), (("v", "u"), 1 / 4)])
@pytest.mark.parametrize("inner", [None, TabuSearch(), HillClimbSearch(), PC(), GES()])
def test_the_worked_vote(inner, truth, expected):
    data, design = experiments([truth], "uv", ["", "u"])
    model = LearnAndVote(inner, random_state=0).fit(data, **design)
    assert model.edge_probabilities_.to_numpy().tolist() == [[0, expected], [1 / 2, 0]]
    assert np.isnan(model.votes_["e1"].loc["v", "u"])
    assert arcs(model) == {truth}


@pytest.mark.parametrize(
    ("weights", "strength", "voters"),
    [
        ("equal", 1 / 2, 2),
        ("sample_size", 3 / 4, 2),
        ({"yes": 1, "no": 4}, 1 / 5, 2),
        (pd.Series({"yes": 2, "no": 0}), 1, 1),
    ],
)
def test_weights(weights, strength, voters):
    tables = {"yes": experiments([("a", "b")], "ab", n_rows=900)[0], "no": experiments([], "ab")[0]}
    model = LearnAndVote(weights=weights, random_state=0).fit(tables)
    assert model.edges_[["strength", "experiments", "kept"]].iloc[0].tolist() == [strength, voters, strength > 0.5]
    assert {label: len(graph.edges) for label, graph in model.experiment_graphs_.items()} == {"yes": 1, "no": 0}


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"e0": 1}, "none for the experiments 'e1'"),
        ({"e0": 1, "e11": 1}, "'e11'.*nearest"),
        ({"e0": 1, "e1": -1}, "experiment 'e1' -1"),
        ({"e0": 1, "e1": np.nan}, "experiment 'e1' nan"),
        ({"e0": 0, "e1": 0}, "all 0"),
        ([1, 1], "weights must be"),
    ],
)
def test_bad_weights(weights, message):
    data, design = experiments([], targets=["", ""])
    with pytest.raises(ValueError, match=message):
        LearnAndVote(weights=weights).fit(data, **design)


def test_the_weakest_arc_of_a_cycle_is_dropped_and_the_table_says_why():
    model = decided({("a", "b"): 0.9, ("b", "c"): 0.8, ("c", "a"): 0.7})
    assert arcs(model) == set(CHAIN)
    assert model.edges_.iloc[2][["from", "to", "status"]].tolist() == ["c", "a", "would close a cycle"]


def test_the_weakest_parent_of_a_crowded_node_is_dropped():
    model = decided({("a", "c"): 0.8, ("b", "c"): 0.9}, max_indegree=1)
    assert model.edges_.iloc[1][["from", "to", "status"]].tolist() == ["a", "c", "would exceed max_indegree"]


def test_a_strong_tie_is_not_crowded_out_while_its_other_end_has_room():
    tie = {("b", "c"): 0.5, ("c", "b"): 0.5}
    for full, other in ("bc", "cb"):
        assert arcs(decided(tie | {("a", full): 0.6, ("a", other): 0.6, ("d", full): 0.6}, "abcd", 2)) >= {
            (full, other)
        }


def test_ties_are_directed_into_a_member_of_their_class():
    for seed in range(40):
        members = naive.equivalence_class(frozenset(random_dag("abcde", seed)))
        possible = frozenset().union(*members)
        frequencies = {arc: 0.5 if arc[::-1] in possible else 1 for arc in possible}
        assert arcs(decided(frequencies, "abcde")) in members
        assert arcs(decided(frequencies, "abcde", return_type="pdag")) == possible


def test_any_frequencies_give_a_dag_within_the_limit():
    random = np.random.default_rng(0)
    for limit in [1, 2, 3] * 10:
        frequencies = {arc: random.choice([0, 0.3, 0.5]) for arc in nx.complete_graph("abcdef", nx.DiGraph).edges}
        found = arcs(decided(frequencies, "abcdef", limit, threshold=0.2))
        assert found
        assert naive.is_acyclic(found)
        assert naive.obeys(found, max_indegree=limit)


@wrapped
@pytest.mark.parametrize("types", ["discrete", "continuous", "mixed"])
def test_pgmpy_estimators_vote_on_any_data(kind, types):
    data, design = experiments(CHAIN, targets=["", "a"], n_rows=200, kind=types)
    data = data.rename(columns={"b": "p44/42"}).assign(constant=1)
    model = LearnAndVote(kind()).fit(data, **design)
    assert arcs(model) >= {("a", "p44/42"), ("p44/42", "c")}
    assert model.experiment_graphs_["e1"].in_degree["a"] == model.causal_graph_.degree["constant"] == 0


@wrapped
@pytest.mark.parametrize(
    ("knowledge", "expected"),
    [
        ({"forbidden_edges": [("b", "c")]}, {("c", "b"), ("b", "a")}),
        ({"required_edges": [("d", "a")]}, {("d", "a"), *CHAIN}),
        ({"temporal_order": [["c"], ["a", "b", "d"]]}, {("c", "b"), ("b", "a")}),
        ({"search_space": [("c", "b")]}, {("c", "b")}),
    ],
)
def test_expert_knowledge_binds_pgmpy_estimators(kind, knowledge, expected):
    data, _ = experiments(CHAIN, "abcd", n_rows=600)
    assert arcs(LearnAndVote(kind(), expert_knowledge=ExpertKnowledge(**knowledge)).fit(data)) == expected


@pytest.mark.parametrize("kind", [HillClimbSearch, PC, TabuEnsemble])
def test_the_inner_estimator_and_its_knowledge_count_and_stay_unchanged(kind):
    data, design = experiments(CHAIN, targets=["", "c"])
    inner = kind(expert_knowledge=ExpertKnowledge(temporal_order=[["b"], ["a", "c"]]))
    before = pickle.dumps(inner)
    assert arcs(LearnAndVote(inner, random_state=0).fit(data, **design)) == {("b", "a"), ("b", "c")}
    assert pickle.dumps(inner) == before


@pytest.mark.parametrize(
    "build",
    [
        lambda data: HillClimbSearch(scoring_method=BDeu(data)),
        lambda data: GES(scoring_method=InterventionalBDeu(data, prior=EdgePrior({("a", "c"): 0.1}))),
        lambda data: PC(ci_test=ChiSquare(data), orient_rule="pvalue"),
    ],
)
def test_scores_and_tests_that_hold_data_see_one_experiment_at_a_time(build):
    tables = {"yes": experiments([("a", "b")])[0], "no": experiments([])[0][["a", "b"]]}
    model = LearnAndVote(build(tables["yes"])).fit(tables)
    assert {label: len(graph.edges) for label, graph in model.experiment_graphs_.items()} == {"yes": 1, "no": 0}


@pytest.mark.parametrize("inner", [HillClimbSearch(scoring_method="bdeu"), PC(ci_test="chi_square")])
def test_measurements_are_not_taken_for_states(inner):
    with pytest.raises(ValueError, match="'a' holds measurements"):
        LearnAndVote(inner).fit(experiments(CHAIN, kind="continuous")[0])


def test_a_failure_names_its_experiment():
    with pytest.raises(AttributeError) as failure:
        LearnAndVote(Fixed(None)).fit({"first": experiments([])[0]})
    assert "'first'" in failure.value.__notes__[0]


def test_by_default_a_tiny_experiment_does_not_cancel_a_large_one():
    random = np.random.default_rng(0)
    a = random.integers(2, size=2060)
    data = pd.DataFrame({"a": a, "b": a ^ (random.random(2060) < 0.4)})
    tables = {"large": data[:2000], "tiny": data[2000:2030], "other tiny": data[2030:]}
    assert len(LearnAndVote(random_state=0).fit(tables).causal_graph_.edges) == 1
    assert len(LearnAndVote(weights="equal", random_state=0).fit(tables).causal_graph_.edges) == 0


def test_experiments_of_two_rows_cannot_vote():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)))
    with pytest.raises(ValueError, match="No experiment has 4 rows"):
        LearnAndVote().fit(noise, experiment=np.arange(200) // 2)
    model = LearnAndVote(random_state=0).fit(noise, experiment=np.maximum(np.arange(200) // 2, 50))
    assert model.edges_["experiments"].tolist() == [1, 1, 1]


def test_the_seed_that_was_drawn_repeats_the_fit():
    noise = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 8)))
    first = LearnAndVote(TabuEnsemble(5, resample=True)).fit(noise)
    again = LearnAndVote(TabuEnsemble(5, resample=True), random_state=first.seed_).fit(noise)
    pd.testing.assert_frame_equal(first.edges_, again.edges_)

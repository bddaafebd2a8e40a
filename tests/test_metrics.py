from itertools import combinations, permutations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG, PDAG
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.metrics import SHD
from sklearn import metrics as sk

from lv_pgmpy.metrics import curves, evaluate

NAMES = list("abcdefgh")
CHAIN = [("a", "b"), ("b", "c")]


def random_dag(rng):
    dag = DAG([pair for pair in combinations(rng.permutation(NAMES).tolist(), 2) if rng.random() < 0.35])
    dag.add_nodes_from(NAMES)
    return dag


def random_probabilities(rng):
    values = rng.integers(0, 7, (8, 8)) / 8
    return pd.DataFrame(np.where(rng.random((8, 8)) < 0.1, np.nan, values), NAMES, NAMES)


def counts(scores, kind):
    return [scores[f"{kind}_{name}"] for name in ("tp", "fp", "fn", "shd")]


@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_scikit_learn_and_pgmpy(seed):
    rng = np.random.default_rng(seed)
    graph, truth, table = random_dag(rng), random_dag(rng), random_probabilities(rng)
    scores = evaluate(SimpleNamespace(causal_graph_=graph, edge_probabilities_=table.iloc[::-1]), truth)
    assert scores["directed_shd"] == SHD()(truth, graph)
    known = table.fillna(0)
    for kind, pairs, ours, theirs, ranks in [
        ("directed", permutations, graph, truth, known),
        ("skeleton", combinations, nx.Graph(graph), nx.Graph(truth), (known + known.T).clip(upper=1)),
    ]:
        rows = [(theirs.has_edge(*pair), ours.has_edge(*pair), ranks.loc[pair]) for pair in pairs(NAMES, 2)]
        true, found, ranked = zip(*rows, strict=True)
        _, fp, fn, tp = sk.confusion_matrix(true, found).ravel()
        precision, recall, f1, _ = sk.precision_recall_fscore_support(true, found, average="binary")
        expected = {"tp": tp, "fp": fp, "fn": fn, "precision": precision, "recall": recall, "f1": f1}
        expected |= {"auroc": sk.roc_auc_score(true, ranked), "aupr": sk.average_precision_score(true, ranked)}
        assert {name: scores[f"{kind}_{name}"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("estimate", [PDAG([], [("a", "b"), ("a", "c")]), nx.Graph([("a", "b"), ("a", "c")])])
def test_an_undirected_edge_is_half_an_arc_each_way(estimate):
    scores = evaluate(estimate, CHAIN)
    assert counts(scores, "directed") == [0.5, 1.5, 1.5, 2.5]
    assert counts(scores, "skeleton") == [1, 1, 1, 2]
    assert "directed_auroc" not in scores
    assert evaluate(estimate, estimate)["directed_f1"] == 1


def test_cycles_two_way_pairs_and_self_loops():
    truth = [*CHAIN, ("c", "a"), ("b", "a"), ("c", "c")]
    assert counts(evaluate(CHAIN, truth), "directed") == [2, 0, 2, 2]
    assert counts(evaluate(CHAIN, truth), "skeleton") == [2, 0, 1, 1]
    assert counts(evaluate(truth, truth), "directed") == [4, 0, 0, 0]


@pytest.mark.parametrize(
    "truth",
    [
        iter(CHAIN),
        np.array(CHAIN),
        nx.MultiDiGraph(CHAIN * 2),
        nx.DiGraph([(u, v, {"weight": -2}) for u, v in CHAIN]),
        pd.DataFrame(CHAIN),
        pd.DataFrame([*CHAIN, *CHAIN, (None, None)], columns=["Gene1", "Gene2"]).assign(sign="+"),
        nx.to_pandas_adjacency(nx.DiGraph(CHAIN)).iloc[::-1],
    ],
)
def test_every_form_of_a_truth_gives_the_same_scores(truth):
    assert evaluate([("a", "b"), ("c", "b")], truth) == evaluate([("a", "b"), ("c", "b")], CHAIN)


def test_two_arcs_between_numbered_variables_are_no_matrix():
    assert evaluate([(0, 1), (1, 2)], pd.DataFrame([(0, 1), (1, 2)]))["directed_f1"] == 1


def test_probabilities_are_cut_on_strength_in_the_likelier_direction():
    table = pd.DataFrame([[0, 0.4, 0.25], [0.2, 0, 0.3], [0.25, 0.1 + 0.2, 0]], list("abc"), list("abc"))
    assert counts(evaluate(table, CHAIN), "directed") == [1.5, 0.5, 0.5, 0.5]
    assert counts(evaluate(table, CHAIN, threshold=0.6), "skeleton") == [0, 0, 2, 2]


def test_empty_networks():
    assert evaluate([], CHAIN)["directed_precision"] == 0
    scores = evaluate(pd.DataFrame(0.0, NAMES, NAMES), [])
    assert scores["directed_shd"] == 0
    assert np.isnan(scores["skeleton_auroc"])


@pytest.mark.parametrize("seed", range(3))
def test_each_row_of_a_curve_is_an_evaluation(seed):
    rng = np.random.default_rng(seed)
    table, truth = random_probabilities(rng), random_dag(rng)
    rows = curves(table, truth)
    for row in rows.to_dict("records"):
        scores = evaluate(table, truth, threshold=row["threshold"])
        assert all(row[name] == scores[f"{row['kind']}_{name}"] for name in ("tp", "fp", "precision", "recall", "f1"))
        n_pairs = 56 if row["kind"] == "directed" else 28
        assert row["accuracy"] == pytest.approx(1 - (row["fp"] + row["fn"]) / n_pairs)
    skeleton = rows.query("kind == 'skeleton'")
    assert sk.auc([1, *skeleton.fpr], [1, *skeleton.recall]) == pytest.approx(scores["skeleton_auroc"])
    assert curves(truth, truth, thresholds=[0.5, 1]).f1.tolist() == [1, 0, 1, 0]


def test_variables_limit_what_is_scored():
    scores = evaluate(DAG([*CHAIN, ("c", "x")]), [*CHAIN, ("c", "y")], variables=["a", "b", "c"])
    assert counts(scores, "directed") == [2, 0, 0, 0]


@pytest.mark.parametrize(
    ("estimate", "truth", "message"),
    [
        (DAG([("praf", "pmek")]), [("raf", "pmek")], "nearest names are 'praf'"),
        ([("raf", "pmek")], DAG([("praf", "pmek")]), "nearest names are 'praf'"),
        ([("PKA", "mek")], [("pka", "mek")], "nearest names are 'PKA'"),
        ([("x", "y")], CHAIN, "not in the estimate"),
        (DAG([("1", "2")]), [(1, 2)], r"1 \(int\)"),
        (HillClimbSearch(), CHAIN, "Call fit first"),
        (pd.DataFrame(CHAIN, columns=["from", "to"]), CHAIN, "pass its pairs"),
        (pd.DataFrame(2.0, NAMES, NAMES), CHAIN, r"\[0, 1\]"),
        (CHAIN, nx.to_pandas_adjacency(DAG(CHAIN)), "holds NaN"),
        (CHAIN, "truth.csv", "not a str"),
        (CHAIN, [("a", None)], "pair"),
        (["ab"], CHAIN, "pair"),
    ],
)
def test_bad_input_is_explained(estimate, truth, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(estimate, truth)


@pytest.mark.parametrize("folder", ["sachs", "hsc", "gsd", "yeast", "gmint", "light_tunnel"])
def test_public_truths_score_perfectly_against_their_own_arcs(public_data, folder):
    table = pd.read_csv(public_data / folder / "truth.csv")
    arcs = {(u, v) for u, v in table.to_numpy()[:, :2] if u != v}
    assert counts(evaluate(arcs, table), "directed") == [len(arcs), 0, 0, 0]

import gies
import networkx as nx
import numpy as np
import pytest
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.ExactSearch import bic_exact_search
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.DAG2CPDAG import dag2cpdag
from pgmpy.base import DAG, PDAG

from lv_pgmpy.adapters import from_adjacency, from_causallearn, to_adjacency, to_causallearn
from lv_pgmpy.datasets import random_network


def edges(pdag):
    return pdag.directed_edges, set(map(frozenset, pdag.undirected_edges))


@pytest.mark.parametrize("seed", range(8))
def test_three_libraries_find_the_same_equivalence_class(seed):
    dag = random_network(9, random_state=seed)
    cpdag, names = dag.to_pdag(), list(dag)
    assert edges(from_causallearn(dag2cpdag(to_causallearn(dag)))) == edges(cpdag)
    assert edges(from_adjacency(gies.utils.dag_to_cpdag(to_adjacency(dag)), names)) == edges(cpdag)
    assert edges(from_causallearn(to_causallearn(cpdag, names))) == edges(cpdag)
    member = from_adjacency(to_adjacency(cpdag, names), names, return_type="dag")
    assert isinstance(member, DAG)
    assert list(member) == names
    assert edges(member.to_pdag()) == edges(cpdag)


def test_causal_learn_reads_our_graph_as_its_own():
    dag = random_network(10, random_state=0)
    graph = to_causallearn(dag)
    own = GeneralGraph(graph.get_nodes())
    for u in nx.topological_sort(dag):
        for v in dag.successors(u):
            own.add_directed_edge(own.get_node(u), own.get_node(v))
    np.testing.assert_array_equal(graph.graph, own.graph)
    np.testing.assert_array_equal(graph.dpath, own.dpath)


@pytest.mark.parametrize(
    "search",
    [
        lambda matrix: from_causallearn(pc(matrix, 0.001, show_progress=False), list("abcd")),
        lambda matrix: from_causallearn(pc(matrix, 0.001, show_progress=False, node_names=list("abcd"))),
        lambda matrix: from_causallearn(ges(matrix), list("abcd")),
        lambda matrix: from_causallearn(bic_exact_search(matrix)[0], list("abcd")),
        lambda matrix: from_adjacency(bic_exact_search(matrix)[0], list("abcd")),
        lambda matrix: from_adjacency(gies.fit_bic([matrix], [[]])[0], list("abcd")),
    ],
)
def test_each_search_yields_the_collider_and_the_isolated_variable(search):
    matrix = np.random.default_rng(0).normal(size=(2000, 4))
    matrix[:, 1] += matrix[:, 0] + matrix[:, 2]
    graph = search(matrix)
    assert edges(graph) == ({("a", "b"), ("c", "b")}, set())
    assert list(graph) == list("abcd")


def test_undirected_graphs_other_names_and_labelled_matrices():
    names = [3, ("x", 1), "alone"]
    graph = from_causallearn(to_causallearn(nx.Graph([names[:2]]), iter(names)), names)
    assert edges(graph) == (set(), {frozenset(names[:2])})
    assert list(graph) == names
    table = nx.to_pandas_adjacency(nx.DiGraph([("a", "b"), ("b", "c")]))
    assert from_adjacency(table.iloc[::-1]).directed_edges == {("a", "b"), ("b", "c")}


@pytest.mark.parametrize("seed", range(10))
def test_any_acyclic_pdag_becomes_a_dag_with_its_arcs_and_skeleton(seed):
    rng, network = np.random.default_rng(seed), random_network(12, mean_indegree=2, random_state=seed)
    matrix = to_adjacency(network)
    matrix |= matrix.T * (rng.random(matrix.shape) < 0.6)
    oriented = to_adjacency(from_adjacency(matrix, return_type="dag"))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(oriented))
    assert (oriented <= matrix).all()
    np.testing.assert_array_equal(oriented + oriented.T, matrix | matrix.T)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_causallearn(np.array([[0, 1], [1, 0]])), "bidirected"),
        (lambda: from_causallearn(np.array([[0, 2], [1, 0]])), "circle"),
        (lambda: from_causallearn((np.zeros((2, 2)), {})), "first item"),
        (lambda: from_adjacency([[0, -1], [1, 0]]), "from_causallearn"),
        (lambda: from_adjacency([[0, 1], [0, 0]], ["a"]), "1 variables for a graph of 2"),
        (lambda: from_adjacency(np.zeros((2, 2)), ["a", "a"]), "repeated"),
        (lambda: from_adjacency(np.zeros((2, 2)), {"a", "b"}), "order"),
        (lambda: from_adjacency(np.zeros((2, 3))), "square"),
        (lambda: from_adjacency([[0, np.nan], [0, 0]]), "NaN"),
        (lambda: from_adjacency(np.roll(np.eye(3), 1, axis=1), return_type="dag"), "cycle 0 → 1 → 2"),
        (lambda: to_adjacency(nx.DiGraph([("a", "a")])), "self-loop"),
        (lambda: to_causallearn(PDAG([("raf", "mek")]), ["praf", "mek"]), "nearest names are 'praf'"),
        (lambda: to_causallearn([("a", "b")]), "not a list"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

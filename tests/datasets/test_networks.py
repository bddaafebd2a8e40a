import gzip
from importlib.resources import files

import networkx as nx
import numpy as np
import pytest
from pgmpy.readwrite import BIFReader

from lv_pgmpy.datasets import list_networks, load_network, random_network


@pytest.mark.parametrize(
    ("name", "size"), [("asia", (8, 8)), ("Insurance", (27, 52)), ("ecoli70", (46, 70)), ("magic_niab", (44, 66))]
)
def test_classic_networks_have_their_published_sizes(name, size):
    network = load_network(name)
    assert (len(network.nodes), len(network.edges)) == size
    assert network.check_model()


@pytest.mark.parametrize("name", ["alarm", "child", "hailfinder"])
def test_tables_are_those_that_pgmpy_reads(name):
    text = gzip.decompress((files("pgmpy") / f"utils/example_models/{name}.bif.gz").read_bytes()).decode()
    ours, theirs = load_network(name), BIFReader(string=text).get_model()
    assert set(ours.edges) == set(theirs.edges)
    assert ours.states == theirs.states
    for cpd in theirs.cpds:
        assert ours.get_cpds(cpd.variable).variables == cpd.variables
        np.testing.assert_array_equal(ours.get_cpds(cpd.variable).values, cpd.values)


def test_every_listed_network_is_valid():
    assert all(load_network(name).check_model() for name in list_networks())


def test_changing_a_network_leaves_the_next_one_alone():
    first = load_network("asia")
    first.get_cpds("smoke").values[:] = [1, 0]
    first.remove_edge("asia", "tub")
    second = load_network("asia")
    assert second.has_edge("asia", "tub")
    assert second.get_cpds("smoke").values.tolist() == [0.5, 0.5]


def test_a_typo_gets_the_nearest_names():
    assert {"alarm", "pigs", "andes", "arth150"} <= set(list_networks())
    with pytest.raises(ValueError, match="nearest names are 'alarm'"):
        load_network("alram")


@pytest.mark.parametrize("kind", ["discrete", "gaussian"])
def test_random_networks_are_valid_sparse_and_seeded(kind):
    network = random_network(200, kind, random_state=1)
    assert network.check_model()
    assert nx.is_directed_acyclic_graph(network)
    assert 250 < len(network.edges) < 350
    assert max(degree for _, degree in network.in_degree) == 3
    assert 0.35 < np.mean([int(u[1:]) < int(v[1:]) for u, v in network.edges]) < 0.65
    assert list(network.edges) == list(random_network(200, kind, random_state=1).edges)
    assert len(random_network(1, kind)) == 1


@pytest.mark.parametrize("n_states", [2, 4])
def test_every_discrete_arc_matters_and_no_state_is_ruled_out(n_states):
    for cpd in random_network(60, n_states=n_states, random_state=2).cpds:
        assert cpd.values.min() > 0.02
        assert all(np.ptp(cpd.values, axis=axis).max() > 0.2 for axis in range(1, cpd.values.ndim))


def test_gaussian_variances_are_one():
    _, covariance = random_network(40, "gaussian", random_state=3).to_joint_gaussian()
    np.testing.assert_allclose(np.diag(covariance), 1, atol=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [{"kind": "mixed"}, {"n_variables": 0}, {"n_variables": 10**6}, {"mean_indegree": 4}, {"n_states": 255}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        random_network(**{"n_variables": 50, "random_state": 0, **arguments})

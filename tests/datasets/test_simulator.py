import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from lv_pgmpy.datasets import REGIMES, example_study, load_network, random_network, simulate


def misfit(rows, cpd):
    """The largest gap, in standard errors, between a table and the frequencies in the rows."""
    counts = np.zeros(cpd.values.shape)
    np.add.at(counts, tuple(rows[name].cat.codes for name in cpd.variables), 1)
    expected = counts.sum(axis=0) * cpd.values
    return (np.abs(counts - expected) / np.sqrt(expected + 1)).max()


def experiments(study):
    return study.data.groupby(study.experiment, observed=True)


@pytest.mark.parametrize("regime", ["clean", "fat_hand", "soft"])
def test_only_targets_and_hidden_hits_leave_their_tables(regime):
    network = load_network("insurance")
    study = simulate(network, regime=regime, n_rows=10_000, random_state=0)
    assert set(study.truth.edges) == set(network.edges)
    assert [len(names) for names in study.targets.values()] == [0] * 3 + [1] * 6
    assert len(set(study.targets.values())) == 7
    for label, rows in experiments(study):
        targets, hidden = set(study.targets[label]), set(study.hidden[label])
        assert {cpd.variable for cpd in network.cpds if misfit(rows, cpd) > 5} - targets == hidden
        assert len(hidden) in ({"clean": [0], "fat_hand": [1, 2], "soft": [3]}[regime] if targets else [0])
        for target in targets:
            assert rows[target].nunique() == 1
            assert network.out_degree(target)
            if regime == "fat_hand":
                assert hidden <= set(network.successors(target))
                assert (rows[list(hidden)].nunique() == 1).all()


@pytest.mark.parametrize(("regime", "sigma"), [("batch", 0.7), ("soft", 1.5)])
def test_a_tilt_moves_all_rows_of_a_table_by_the_same_log_odds(regime, sigma):
    network = DiscreteBayesianNetwork([("a", "b")])
    network.add_node("c")
    table = np.array([[0.3, 0.6], [0.7, 0.4]])
    network.add_cpds(*(TabularCPD(v, 2, [[0.5], [0.5]]) for v in "ac"), TabularCPD("b", 2, table, ["a"], [2]))
    study = simulate(network, regime=regime, n_observational=0, targets=["c"] * 300, n_rows=4000, random_state=0)
    counts = study.data.groupby(["experiment", "a", "b"], observed=False).size().to_numpy().reshape(-1, 2, 2) + 0.5
    shifts = np.log(counts[..., 0] / counts[..., 1]) - np.log((table[0] + 0.01) / (table[1] + 0.01))
    assert shifts.std() == pytest.approx(sigma * np.sqrt(2), rel=0.12)
    assert np.corrcoef(shifts.T)[0, 1] > 0.95


def test_impossible_states_occur_only_after_a_tilt():
    def exceptions(regime):
        data = simulate("asia", regime=regime, n_interventional=0, n_rows=5000, random_state=0).data
        return ((data.either == "yes") != ((data.lung == "yes") | (data.tub == "yes"))).mean()

    assert exceptions("clean") == 0
    assert 0 < exceptions("batch") < 0.1


def test_gaussian_rows_follow_the_joint_distribution():
    network = load_network("ecoli70")
    data = simulate(network, n_interventional=0, n_rows=20_000, random_state=0).data
    for cpd in network.cpds:
        design = np.column_stack([np.ones(len(data)), data[cpd.evidence]])
        beta = np.linalg.lstsq(design, data[cpd.variable])[0]
        np.testing.assert_allclose(beta, cpd.beta, atol=0.05)
        assert (data[cpd.variable] - design @ beta).std() == pytest.approx(cpd.std, rel=0.02)


def chain(offset=0.0, unit=1.0):
    network = LinearGaussianBayesianNetwork([("a", "b"), ("b", "c")])
    network.add_cpds(
        LinearGaussianCPD("a", [offset], 3 * unit),
        LinearGaussianCPD("b", [10 - offset / unit, 1 / unit], 4, ["a"]),
        LinearGaussianCPD("c", [0, 2], 1, ["b"]),
    )
    return network


def test_a_gaussian_target_is_fixed_at_a_draw_from_its_widened_marginal():
    study = simulate(chain(), n_observational=0, targets=["b"] * 1000, n_rows=5, random_state=0)
    assert (experiments(study).b.nunique() == 1).all()
    assert study.data.b.mean() == pytest.approx(10, abs=1)
    assert study.data.b.std() == pytest.approx(2 * 5, rel=0.1)
    assert (study.data.c - 2 * study.data.b).std() == pytest.approx(1, rel=0.05)


def test_a_gaussian_tilt_is_in_residual_standard_deviations():
    study = simulate(chain(), regime="batch", n_observational=400, n_interventional=0, random_state=0)
    assert experiments(study).a.mean().std() == pytest.approx(0.7 * 3, rel=0.1)
    assert np.log(experiments(study).a.std()).std() == pytest.approx(0.7 / 4, rel=0.1)


@pytest.mark.parametrize("regime", REGIMES)
def test_units_and_offsets_do_not_change_a_gaussian_study(regime):
    plain, moved = (simulate(n, regime=regime, random_state=0).data for n in (chain(), chain(1000, 50)))
    pd.testing.assert_frame_equal(moved.assign(a=(moved.a - 1000) / 50), plain)


def test_given_targets_and_sizes():
    targets = ["smoke", {"tub", "lung"}, ["smoke"], ()]
    study = simulate("asia", n_observational=1, targets=targets, n_rows=[5, 10, 15, 20, 25], random_state=0)
    assert list(study.targets.values()) == [(), ("smoke",), ("lung", "tub"), ("smoke",), ()]
    assert experiments(study).size().to_dict() == dict(zip(study.targets, [5, 10, 15, 20, 25], strict=True))
    assert study.variables == list(study.truth)
    assert list(study.data.smoke.cat.categories) == ["yes", "no"]
    assert pickle.loads(pickle.dumps(study)).data.equals(study.data)


def test_one_seed_gives_every_regime_the_same_targets_and_leaves_the_network_alone():
    network = random_network(12, random_state=0)
    before = [cpd.values.copy() for cpd in network.cpds]
    targets = [simulate(network, regime=regime, n_interventional=20, random_state=4).targets for regime in REGIMES]
    assert all(other == targets[0] for other in targets)
    assert all(np.array_equal(cpd.values, values) for cpd, values in zip(network.cpds, before, strict=True))


def test_results_do_not_depend_on_the_hash_seed():
    script = (
        "from lv_pgmpy.datasets import *\n"
        "for name in 'child', 'ecoli70':\n"
        "    for regime in REGIMES:\n"
        "        study = simulate(name, regime=regime, n_rows=3, random_state=0)\n"
        "        print(study.data.to_csv(), study.hidden, study.truth.edges)"
    )
    outputs = [
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"regime": "fathand"}, "'fat_hand'"),
        ({"targets": ["smok"]}, "nearest names are 'smoke'"),
        ({"targets": "smoke"}, "must be a list"),
        ({"n_rows": [1, 2]}, "2 sizes for 9 experiments"),
        ({"n_rows": 0}, "n_rows"),
        ({"n_rows": 2.5}, "n_rows"),
        ({"n_rows": 10**9}, "limit"),
        ({"n_observational": 0, "n_interventional": 0}, "between 1 and"),
        ({"network": DiscreteBayesianNetwork([("a", "b")])}, "no CPD for 'a', 'b'"),
        ({"network": DiscreteBayesianNetwork([("a", "experiment")])}, "column of experiments"),
        ({"network": [("a", "b")]}, "not a list"),
        ({"network": random_network(1)}, "no arcs"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        simulate(**{"network": "asia", **arguments})


def test_the_example_fixes_what_it_says_and_nothing_else():
    study = example_study()
    assert sum(map(len, study.hidden.values())) == 1
    for label, rows in experiments(study):
        constant = {name for name in study.variables if rows[name].nunique() == 1}
        assert constant == {*study.targets[label], *study.hidden[label]}
    control = study.data.query("experiment == 'control'")[study.variables].apply(lambda column: column.cat.codes)
    assert all(abs(control[u].corr(control[v])) > 0.3 for u, v in study.truth.edges)
    assert study.data.equals(example_study().data)
    assert not study.data.equals(example_study(1).data)

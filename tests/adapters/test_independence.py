import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from pgmpy.causal_discovery import PC
from pgmpy.ci_tests import PillaiTrace, PowerDivergence
from scipy import stats
from sklearn.base import clone

from lv_pgmpy.adapters import CausalLearnTest, from_causallearn, register_pgmpy_test

COLLIDER = {("a", "b"), ("c", "b")}


@pytest.fixture
def measured():
    a, noise, c = np.random.default_rng(0).normal(size=(3, 600))
    return pd.DataFrame({"a": a, "b": a + c + noise, "c": c})


@pytest.fixture
def coded(measured):
    return measured.apply(lambda column: np.digitize(column, [-0.5, 0.5]))


@pytest.mark.parametrize("method", ["chisq", "gsq", "fisherz", "mv_fisherz"])
def test_p_values_are_causal_learns(method, measured, coded):
    numbers = measured if "fisherz" in method else coded
    if method == "mv_fisherz":
        numbers.loc[::9, "a"] = np.nan
    data = numbers if "fisherz" in method else numbers.map(lambda code: "xyz"[code])
    test, direct = CausalLearnTest(data, method), CIT(numbers.to_numpy(), method)
    assert test.run_test("a", "c", [])[1] == pytest.approx(direct(0, 2))
    assert test.run_test("c", "a", ["b"])[1] == pytest.approx(direct(0, 2, [1]), abs=0)


@pytest.mark.parametrize("kind", ["measured", "coded"])
def test_pgmpys_pc_runs_on_it_and_leaves_a_constant_alone(kind, request):
    data = request.getfixturevalue(kind).assign(flat=1.0)
    search = clone(PC(ci_test=CausalLearnTest(data), variant="stable", show_progress=False))
    assert set(search.fit(data).causal_graph_.edges) == COLLIDER


@pytest.mark.parametrize(("name", "kind"), [("pearsonr", "measured"), ("chi_square", "coded"), ("g_sq", "coded")])
def test_causal_learns_searches_run_on_pgmpys_tests(name, kind, request):
    data = request.getfixturevalue(kind).assign(flat=1.0)
    result = pc(data.to_numpy(), 0.01, register_pgmpy_test(name), show_progress=False)
    assert set(from_causallearn(result, data.columns).edges) == COLLIDER
    assert fci(data.to_numpy(), register_pgmpy_test(name), 0.01, show_progress=False)[0].get_num_edges() == 2


def test_each_registration_keeps_its_own_options(coded):
    names = {power: register_pgmpy_test(PowerDivergence, lambda_=power) for power in (0, 1)}
    for power, name in names.items():
        expected = stats.chi2_contingency(pd.crosstab(coded.a, coded.c), lambda_=power).pvalue
        assert CIT(coded.to_numpy(), name)(0, 2) == pytest.approx(expected)


def test_a_test_of_mixed_data_sees_codes_as_categories(measured, coded):
    data = measured.assign(a=coded.a).head(60)
    expected = PillaiTrace(data=data.astype({"a": "category"})).run_test("a", "c", ["b"])[1]
    assert CIT(data.to_numpy(), register_pgmpy_test("pillai"))(0, 2, [1]) == pytest.approx(expected)


def test_mistakes_are_explained(measured, coded):
    with pytest.raises(ValueError, match="holds measurements"):
        CausalLearnTest(measured, "gsq")
    with pytest.raises(ValueError, match="'a' holds categories"):
        CausalLearnTest(measured.assign(a=coded.a.map("xyz".__getitem__)), "fisherz")
    with pytest.raises(ValueError, match="no missing values"):
        CausalLearnTest(coded.mask(measured > 2))
    with pytest.raises(ValueError, match="nearest names are 'a'"):
        CausalLearnTest(measured)("A", "b")
    with pytest.raises(ValueError, match="nearest names are 'chi_square'"):
        register_pgmpy_test("chisquare")

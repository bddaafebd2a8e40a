from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from lv_pgmpy import TabuSearch
from lv_pgmpy.study import DataWarning, make_study

N = 120
RANDOM = np.random.default_rng(0)
BITS, VALUES, ROWS = RANDOM.integers(2, size=N), RANDOM.normal(size=N).round(3), np.arange(N)
HALVES = np.repeat(["p", "q"], N // 2)


def read(cells, name="x", **options):
    return make_study(pd.DataFrame({name: cells, "z": BITS[: len(cells)]}), HALVES[: len(cells)], **options)


@pytest.mark.parametrize(
    ("cells", "n_states"),
    [
        (ROWS % 15, 15),
        (BITS * 0.5, 2),
        (BITS * 1000 - 7, 2),
        (BITS + 2**60, 2),
        (pd.Categorical(ROWS % 25), 25),
        (pd.Categorical(BITS, [2, 1, 0]), 2),
        (pd.cut(VALUES, 3), 3),
        (pd.to_datetime(BITS, unit="D", utc=True), 2),
        (pd.arrays.ArrowExtensionArray(pa.array(["u", "v"] * 60).dictionary_encode()), 2),
        (pd.arrays.SparseArray(BITS), 2),
        (["AA", "Aa", "aa"] * 40, 3),
        (["None", "NA", "low"] * 40, 3),
        (["1", "01", "1_0"] * 40, 3),
        (["low", "low ", "high"] * 40, 2),
        ([1, "1", 1.0, "many"] * 30, 2),
        ([True, "True", False, "False"] * 30, 2),
        (["0.0", "1.0", "nan", "<NA>", " "] * 24, 2),
        (RANDOM.poisson(100, N), 0),
        (np.where(ROWS < 12, VALUES, 0), 0),
        (VALUES[:8], 0),
    ],
)
def test_categories_are_discrete_and_measurements_continuous(cells, n_states):
    assert read(cells).n_states[0] == n_states


@pytest.mark.parametrize(
    "store",
    [
        lambda x: x.astype("Float64"),
        lambda x: x.astype("double[pyarrow]"),
        lambda x: x.astype(object),
        lambda x: x.astype(str),
        lambda x: x.astype("category"),
        lambda x: x.astype(pd.SparseDtype(float)),
        lambda x: x.map(lambda value: Decimal(str(value))),
        lambda x: x.astype("double[pyarrow]").astype(pd.ArrowDtype(pa.decimal128(9, 3))),
        lambda x: pd.to_timedelta(x, unit="s"),
    ],
)
def test_measurements_are_read_however_they_are_stored(store):
    cells = pd.Series(VALUES).mask(ROWS % 50 == 3)
    np.testing.assert_allclose(read(store(cells)).data[0], cells, atol=2e-6)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", [f"s{i}" for i in ROWS]),
        ("x", list("abcdefghijkl")),
        ("x", [f"well {i % 60}" for i in ROWS]),
        ("x", ROWS),
        ("x", ROWS[:15] + 1),
        ("x", ROWS % 60),
        ("x", RANDOM.permutation(150)[:N]),
        ("x", np.where(ROWS == 3, np.nan, ROWS)),
        ("x", pd.Categorical(ROWS)),
        ("x", pd.date_range("2020", periods=N)),
        ("x", pd.date_range("2020", periods=30).repeat(4)),
        ("patient_id", [f"P{i // 3}" for i in ROWS]),
        ("patientID", ROWS // 3 * 977),
        ("patient_id", pd.Categorical(ROWS // 3)),
        ("x", [None] * N),
        ("x", pd.array([None] * N, dtype=pd.ArrowDtype(pa.null()))),
    ],
)
def test_identifiers_dates_and_empty_columns_are_left_out_aloud(name, cells):
    data = pd.DataFrame({name: cells, "z": BITS[: len(cells)]})
    with pytest.warns(DataWarning, match=f"'{name}' was left out"):
        model = TabuSearch().fit(data, experiment=HALVES[: len(cells)])
    assert model.variable_types_ == {"z": "discrete", name: "ignored"}
    assert list(model.causal_graph_) == ["z"]


@pytest.mark.parametrize("name", ["lipid", "ACID", "body_mass_index"])
def test_a_measurement_is_not_an_identifier_by_the_end_of_its_name(name):
    assert not read(RANDOM.poisson(100, N), name).set_aside


def test_users_override_the_types():
    assert read(ROWS, variable_types={"x": "continuous"}).n_states.tolist() == [0, 2]
    assert read(ROWS, variable_types={"x": "discrete", "z": "continuous"}).n_states.tolist() == [N, 0]
    assert read(BITS, variable_types={"x": "ignore"}).variables == ("z",)
    assert read(np.where(BITS, "u", "v"), variable_types="continuous").n_states.tolist() == [2, 0]


def test_declared_states_do_not_bring_an_empty_column_to_life():
    assert read([None] * N, state_names={"x": [0, 1]}).variables == ("z",)


def test_a_column_stays_categorical_when_experiments_show_different_categories():
    tables = {k: pd.DataFrame({"x": pd.Categorical(ROWS % k)}) for k in (24, 25)}
    assert make_study(tables).n_states.tolist() == [25]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (np.where(ROWS == 70, np.inf, VALUES), {}, "'x' holds infinite"),
        (np.where(ROWS == 70, -np.inf, BITS), {}, "'x' holds infinite"),
        (VALUES * 1j, {}, "'x' is complex"),
        ([*VALUES[1:], "n.d."], {}, r"'x' holds text .* 'n\.d\.'"),
        ([f"{value:.1f}".replace(".", ",") for value in VALUES], {}, "'x' holds numbers with commas"),
        ([[1]] * N, {}, "column 'x'"),
        (["u", "v"] * 60, {"variable_types": {"x": "continuous"}}, "'x' holds text"),
        (VALUES, {"variable_types": "discrete"}, "'x' holds measurements"),
        (BITS, {"variable_types": {"xx": "discrete"}}, "variable_types names 'xx'.*'x'"),
        (BITS, {"variable_types": {"x": "number"}}, "variable_types gives 'x'"),
        (BITS, {"variable_types": ["x"]}, "variable_types must be"),
        (BITS, {"state_names": {"x": [0, 0, 1]}}, "state_names .* 'x'"),
    ],
)
def test_errors_name_the_column(cells, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(cells, **options)

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from lv_pgmpy.datasets import load_sachs

DOWNLOAD = "pgmpy.utils.hf_hub.hf_hub_download"


@pytest.fixture
def folder(public_data, monkeypatch):
    """The Sachs folder, standing in for the hub. It holds no graph or knowledge file to download."""
    monkeypatch.setattr(DOWNLOAD, lambda filename, **_: public_data / "sachs/pgmpy_hub" / Path(filename).name)
    return public_data / "sachs"


def test_discrete_rows_experiments_targets_and_truth(folder):
    study, expected = load_sachs(), pd.read_csv(folder / "data.csv", keep_default_na=False)
    ours = dict(zip(expected.columns, study.variables, strict=False))
    np.testing.assert_array_equal(study.data[study.variables], expected[list(ours)])
    assert study.data.experiment.tolist() == expected.experiment.tolist()
    assert study.targets == {e: (ours[t],) if t else () for e, t in expected[["experiment", "target"]].to_numpy()}
    assert set(study.truth.edges) == {(ours[u], ours[v]) for u, v in pd.read_csv(folder / "truth.csv").to_numpy()}


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_continuous_experiments_are_the_original_workbooks(folder):
    study = load_sachs("continuous")
    labels = "no_target_1 no_target_2 akt_inhibited pkc_inhibited pip2_inhibited mek_inhibited no_target_3"
    for number, label in enumerate([*labels.split(), "pkc_activated", "pka_activated"], start=1):
        raw = pd.read_excel(next(folder.glob(f"raw/{number}. *")), engine="calamine")
        rows = study.data.loc[study.data.experiment == label, study.variables]
        np.testing.assert_allclose(rows, np.log(raw + 10), atol=1e-4)
    assert study.targets == load_sachs().targets


@pytest.mark.parametrize("n_rows", [10, 5400])
def test_a_file_in_another_order_is_refused(n_rows, tmp_path, monkeypatch):
    names = ["raf", "mek", "plc", "pip2", "pip3", "erk", "akt", "pka", "pkc", "p38", "jnk"]
    levels = np.random.default_rng(0).integers(1, 4, (n_rows, 11))
    pd.DataFrame(levels, columns=names).to_csv(tmp_path / "other.txt", sep="\t", index=False)
    monkeypatch.setattr(DOWNLOAD, lambda **_: tmp_path / "other.txt")
    with pytest.raises(ValueError, match="not laid out as expected"):
        load_sachs()


def test_offline_and_mistaken_calls_are_explained(monkeypatch):
    def offline(**_):
        raise LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(DOWNLOAD, offline)
    with pytest.raises(ConnectionError, match=r"could not download.*example_study"):
        load_sachs()
    with pytest.raises(ValueError, match="'discrete' or 'continuous'"):
        load_sachs("mixed")

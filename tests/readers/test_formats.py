import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

from lv_pgmpy.readers import read_experiments, read_table

DATA = pd.DataFrame(np.random.default_rng(0).random((6, 3)).round(6), columns=["Raf", "Mek", "Erk"])


def test_sheets_of_data_are_experiments(tmp_path):
    path = tmp_path / "plate.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"variable": ["Raf"], "meaning": ["a kinase"]}).to_excel(book, sheet_name="Key", index=False)
        DATA[:4].to_excel(book, sheet_name="basal", index=False, startrow=2, startcol=1)
        book.sheets["basal"]["A1"] = "Plate 7"
        DATA[4:].rename(columns=str.upper).to_excel(book, sheet_name="U0126")
        DATA.to_excel(book, sheet_name="old", index=False)
        book.sheets["old"].sheet_state = "hidden"
    r = read_experiments(path, targets={"u0126": "mek"})
    assert_frame_equal(r.data, DATA)
    assert r.experiment.tolist() == ["basal"] * 4 + ["U0126"] * 2
    assert r.targets == {"basal": (), "U0126": ("Mek",)}
    assert "'Key'" in r.notes[0] and "'old'" in r.notes[0]
    assert_frame_equal(read_experiments(path, sheet="OLD").data, DATA)
    assert read_table(path, sheet=0)["meaning"].tolist() == ["a kinase"]
    with pytest.raises(ValueError, match="nearest names are 'basal'"):
        read_experiments(path, sheet="basel")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"bad.{suffix}").write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(ValueError, match=f"Cannot read .*bad.{suffix}"):
        read_experiments(tmp_path / f"bad.{suffix}")


def test_parquet_keeps_types_and_leaves_the_index(tmp_path):
    frame = DATA.assign(kind=pd.Categorical(list("xyxyxy")), on=[True, False] * 3)
    frame.assign(run=[1, 1, 1, 2, 2, 2]).set_axis(list("uvwxyz")).to_parquet(tmp_path / "a.parquet")
    r = read_experiments(tmp_path / "a.parquet", experiment="RUN")
    assert_frame_equal(r.data, frame)
    assert r.experiment.tolist() == list("111222")
    DATA.T.add_prefix("s").to_parquet(tmp_path / "b.parquet")
    assert_frame_equal(read_experiments(tmp_path / "b.parquet", variables_in_rows=True).data, DATA)


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(tmp_path, matrix):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"guide": ["control", "Raf+ctrl", "Raf+Erk"] * 2, "depth": range(6)}, index=list("uvwxyz"))
    values, path = DATA.to_numpy(), tmp_path / "screen.h5ad"
    cells = anndata.AnnData(
        matrix(values), obs, pd.DataFrame(index=DATA.columns), layers={"counts": matrix(2 * values)}
    )
    cells.write_h5ad(path)
    r = read_experiments(path, experiment="guide", targets="guide", columns=["erk", "depth", "raf"])
    assert_frame_equal(r.data, DATA.assign(depth=range(6))[["Erk", "depth", "Raf"]])
    assert r.targets == {"control": (), "Raf+ctrl": ("Raf",), "Raf+Erk": ("Erk", "Raf")}
    assert_frame_equal(read_experiments(path, layer="counts").data, 2 * DATA)
    with pytest.raises(ValueError, match="'counts'"):
        read_experiments(path, layer="count")


def test_a_merged_label_counts_for_all_its_rows(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        DATA.assign(hit=["", "", "", "Raf", "", ""]).to_excel(book, sheet_name="s", index=False)
        book.sheets["s"].merge_cells("D5:D7")
    assert (
        read_experiments(tmp_path / "a.xlsx", targets="hit").experiment.tolist()[2:]
        == ["observational"] + ["do(Raf)"] * 3
    )

import pandas as pd
import pytest

from lv_pgmpy.knowledge import KnowledgeGraph

NODES = pd.DataFrame(
    {
        "id": ["G:1", "G:2", "G:3", "G:4"],
        "name": ["RAF1", "MAP2K1", "MAP2K2", "MAPK1"],
        "synonym": [None, ["MEK", "MEK1"], "MEK|RAF1", "ERK"],
    }
)
EDGES = [("G:1", "activates", "G:2"), ("G:1", "affects", "G:3"), ("G:3", "activates", "G:4"), ("G:4", "affects", "G:4")]
GRAPH = KnowledgeGraph.from_edges(EDGES, nodes=NODES)


def test_report():
    match = GRAPH.match(["raf1", "mek", "g:4", "MAPK11"])
    assert match.relations == {("raf1", "mek"): ("activates", "affects"), ("mek", "g:4"): ("activates",)}
    assert match.report["status"].tolist() == ["matched", "ambiguous", "matched", "unmatched"]
    assert match.report["matched_by"].tolist() == [("name",), ("synonym",), ("id",), ()]
    assert match.report["concepts"].tolist() == [("G:1",), ("G:2", "G:3"), ("G:4",), ()]
    assert match.report.loc["MAPK11", "nearest"][0] == "MAPK1"
    assert "3 of 4 variables" in str(match)
    assert "'mek' fits several concepts" in str(match)


@pytest.mark.parametrize(
    "mapping",
    [
        {"x": "raf1", "Y": {"MAP2K1", "map2k2"}, "other": "MAPK1"},
        pd.DataFrame({"a": ["x", "y", "y"], "b": ["RAF1", "G:2", "G:3"]}),
        pd.DataFrame({"concept": ["RAF1", "G:2|G:3", None], "variable": ["x", "y", "erk"]}),
        "Concept;Variable\nRAF1;x\nG:2;y\nG:3;y\n;erk\n",
        "x\tRAF1\ny\tG:2; G:3\n",
    ],
)
def test_forms_of_mapping(mapping, tmp_path):
    if isinstance(mapping, str):
        (tmp_path / "mapping.csv").write_text(mapping)
        mapping = tmp_path / "mapping.csv"
    assert GRAPH.arcs(["x", "y", "erk"], mapping) == {("x", "y"), ("y", "erk")}


def test_a_misspelt_key_of_the_mapping_is_pointed_out():
    with pytest.warns(UserWarning, match="'kinaze'.*'kinase'"):
        GRAPH.arcs(["raf1", "mek", "kinase"], {"kinaze": "ERK"})


def test_a_loop_does_not_join_two_variables_of_one_concept():
    assert GRAPH.arcs(["mek", "erk", "perk"], {"perk": "erk"}) == {("mek", "erk"), ("mek", "perk")}


def test_case_counts_when_nothing_else_tells_variables_apart():
    assert KnowledgeGraph.from_edges([("a", "A")]).arcs(["a", "A"]) == {("a", "A")}


def test_nothing_is_never_silent():
    with pytest.raises(ValueError, match=r"matches none.*'RAF1'"):
        GRAPH.arcs(["praf", "zzz"])
    with pytest.raises(ValueError, match="names such as"):
        GRAPH.arcs(["zzz"])
    with pytest.warns(UserWarning, match="no arc"):
        assert GRAPH.arcs(["raf1", "erk"]) == set()

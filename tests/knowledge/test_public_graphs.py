import gzip

import pandas as pd
import pytest

from lv_pgmpy.knowledge import KnowledgeGraph


def test_signor_on_sachs(public_data):
    mapping = public_data / "sachs" / "mapping.csv"
    truth = set(pd.read_csv(public_data / "sachs" / "truth.csv").itertuples(index=False, name=None))
    graph = KnowledgeGraph.read(public_data / "kg" / "signor_human.tsv")
    arcs = graph.arcs(pd.read_csv(mapping)["variable"].unique(), mapping)
    assert (len(arcs), len(arcs & truth)) == (14, 6)


@pytest.mark.parametrize(
    ("name", "separator", "rows", "source", "target", "undirected"),
    [
        ("SPIKE.sif", "\t", slice(None), 0, 2, ()),
        ("SignedPC-v12.sif.gz", "\t", slice(None), 0, 2, ()),
        ("collectri.csv", ",", slice(1, None), 0, 1, ()),
        ("signor_human.tsv", "\t", slice(1, None), 3, 4, ()),
        ("trrust_rawdata.human.tsv", "\t", slice(1, None), 0, 1, ()),
        ("trrust_rawdata.mouse.tsv", "\t", slice(1, None), 0, 1, ()),
        ("yeastract.tsv", ";", slice(None), 0, 1, ()),
        ("formats/9606.protein.links.full.v11.5.txt.gz", " ", slice(1, None), 0, 1, ("9606",)),
        ("formats/monarch-tiny_edges.tsv", "\t", slice(1, None), 18, 19, ()),
        ("formats/omnipath.tsv", "\t", slice(1, None), 2, 3, ("\t0" * 6,)),
        ("formats/signor_native.csv", ";", slice(1, None), 0, 4, ()),
        ("formats/pathway_commons_extended.sif", "\t", slice(1, 4), 0, 2, ("neighbor-of",)),
        (
            "formats/graph_edges.tsv",
            "\t",
            slice(1, None),
            0,
            1,
            ("related_to", "interacts_with", "orthologous_to", "part_of", "expressed_in"),
        ),
        (
            "formats/hetionet_edges.sif",
            "\t",
            slice(1, None),
            0,
            2,
            ("GiG", "GcG", "\tGp", "CbG", "DaG", "CrC", "DrD", "DlA", "AeG", "PCiC"),
        ),
    ],
)
def test_agrees_with_splitting_each_line(public_data, name, separator, rows, source, target, undirected):
    path = public_data / "kg" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        lines = file.read().splitlines()[rows]
    edges = [tuple(line.split(separator)[at].strip('"').upper() for at in (source, target)) for line in lines]
    edges += [edge[::-1] for edge, line in zip(edges, lines, strict=True) if any(word in line for word in undirected)]
    variables = {end for edge in edges[:: len(edges) // 300 + 1] for end in edge}
    expected = {(u, v) for u, v in edges if u != v and u in variables and v in variables}
    graph = KnowledgeGraph.read(path)
    assert graph.arcs(sorted(variables)) == expected
    assert sum(graph.relation_counts().values()) == len(lines)


@pytest.mark.parametrize("name", ["edges.jsonl", "nodes.jsonl"])
def test_kgx_json_lines_by_name(public_data, name):
    pair = ("chaperone mediated autophagy", "HSPA8 binds LAMP2a multimers")
    assert KnowledgeGraph.read(public_data / "kg" / "formats" / name).arcs(pair) == {pair}

"""The queries run, word for word, on the embedded Ladybug engine, which stands behind a mock of Neo4j's driver."""

import copy
import pickle
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest

from lv_pgmpy.knowledge import KnowledgeGraph, cypher

ladybug = pytest.importorskip("ladybug")
neo4j = pytest.importorskip("neo4j")

URI, AUTH = "bolt://127.0.0.1:7687", ("reader", "s3cret")
ODD = "x'}) DETACH DELETE n // \"`$keys"
NODES = [("G:1", "RAF1", ["c-Raf"]), ("G:2", "MAP2K1", ["MEK"]), ("G:3", "MAPK1", None), ("G:4", ODD, None)]
EDGES = [
    ("G:1", "ACTIVATES", "G:2", 0.9, None),
    ("G:1", "ACTIVATES", "G:2", 0.8, False),
    ("G:1", "ACTIVATES", "G:3", 0.9, True),
    ("G:3", "REGULATED_BY", "G:2", 0.2, None),
    ("G:3", "INTERACTS_WITH", "G:4", 0.7, None),
]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    path = tmp_path_factory.mktemp("cypher") / "graph"
    sizes = {"buffer_pool_size": 1 << 27, "max_db_size": 1 << 28}
    with ladybug.Database(path, **sizes) as database, ladybug.Connection(database) as connection:
        # Ladybug has these two functions under other names.
        connection.execute("CREATE MACRO type(r) AS label(r); CREATE MACRO toString(x) AS CAST(x AS STRING)")
        connection.execute("CREATE NODE TABLE Gene(id STRING PRIMARY KEY, name STRING, synonym STRING[])")
        for relation in {edge[1] for edge in EDGES}:
            connection.execute(f"CREATE REL TABLE {relation}(FROM Gene TO Gene, `p value` DOUBLE, negated BOOLEAN)")
        for node in NODES:
            connection.execute("CREATE (:Gene {id: $a, name: $b, synonym: $c})", dict(zip("abc", node, strict=True)))
        for u, relation, v, score, negated in EDGES:
            connection.execute(
                f"MATCH (a {{id: $u}}), (b {{id: $v}}) CREATE (a)-[:{relation} {{`p value`: $s, negated: $n}}]->(b)",
                {"u": u, "v": v, "s": score, "n": negated},
            )
    with ladybug.Database(path, read_only=True, **sizes) as database, ladybug.Connection(database) as connection:
        yield connection


@pytest.fixture(autouse=True)
def server(engine, monkeypatch):
    session, driver = create_autospec(neo4j.Session, instance=True), create_autospec(neo4j.Driver, instance=True)
    session.__enter__.return_value, driver.__enter__.return_value = session, driver
    session.__exit__.return_value = driver.__exit__.return_value = False
    driver.session.return_value = session
    session.run.side_effect = lambda query, parameters: SimpleNamespace(
        values=engine.execute(query, parameters).get_all
    )
    connect = create_autospec(neo4j.GraphDatabase.driver, return_value=driver)
    monkeypatch.setattr(neo4j.GraphDatabase, "driver", connect)
    return SimpleNamespace(connect=connect, driver=driver, session=session)


def test_match(server):
    match = KnowledgeGraph.from_neo4j(URI, AUTH, database="kg").match(["raf1", "mek", "g:3", ODD, "mapk11"])
    assert match.relations == {
        ("raf1", "mek"): ("ACTIVATES",),
        ("mek", "g:3"): ("REGULATED_BY",),
        ("g:3", ODD): ("INTERACTS_WITH",),
        (ODD, "g:3"): ("INTERACTS_WITH",),
    }
    assert match.report["matched_by"].tolist() == [("name",), ("synonym",), ("id",), ("name",), ()]
    assert match.report.loc["mapk11", "nearest"][0] == "MAPK1"
    assert not any("detach" in call.args[0].lower() for call in server.session.run.call_args_list)
    server.driver.session.assert_called_once_with(database="kg", default_access_mode=neo4j.READ_ACCESS)


def test_label_properties_and_filters():
    properties = {"score": "p value", "id": None, "synonyms": None}
    graph = KnowledgeGraph.from_neo4j(URI, label="Gene", properties=properties, min_score=0.5, exclude="interacts_with")
    assert graph.arcs(["RAF1", "MAP2K1", "MAPK1"]) == {("RAF1", "MAP2K1")}
    assert graph.relation_counts() == {"ACTIVATES": 3, "INTERACTS_WITH": 1, "REGULATED_BY": 1}
    with pytest.raises(ValueError, match=r"matches none.*'RAF1'"):
        graph.arcs(["raf"])


def test_copies_connect_but_hold_no_password(server, monkeypatch):
    graph = KnowledgeGraph.from_neo4j(URI, AUTH)
    pickled = pickle.dumps(graph)
    assert b"s3cret" not in pickled
    assert "s3cret" not in repr(graph) + repr(vars(graph))
    for twin in (copy.deepcopy(graph), pickle.loads(pickled)):
        assert twin.arcs(["raf1", "mek"]) == {("raf1", "mek")}
        server.connect.assert_called_with(URI, auth=AUTH)

    monkeypatch.setattr(cypher, "_PASSWORDS", {})  # As in another process.
    monkeypatch.delenv("NEO4J_PASSWORD", raising=False)
    with pytest.raises(ValueError, match="NEO4J_PASSWORD"):
        pickle.loads(pickled).arcs(["raf1", "mek"])
    monkeypatch.setenv("NEO4J_PASSWORD", "other")
    pickle.loads(pickled).arcs(["raf1", "mek"])
    server.connect.assert_called_with(URI, auth=("reader", "other"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"uri": "bolt://reader:s3cret@127.0.0.1"}, "not in the URI"),
        ({"uri": URI, "label": "a`b"}, "backtick"),
        ({"uri": URI, "properties": {"name": "a\\u0060"}}, "backslash"),
        ({"uri": URI, "properties": {"synonym": "alias"}}, "'synonyms'"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        KnowledgeGraph.from_neo4j(**options)

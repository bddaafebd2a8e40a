"""Graphs in files and in memory, scanned by DuckDB."""

import csv
import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from lv_pgmpy.knowledge.columns import EDGE_HEADERS, NODE_HEADERS
from lv_pgmpy.knowledge.files import Table
from lv_pgmpy.knowledge.relations import UNNAMED
from lv_pgmpy.knowledge.source import Edge, Name, fold
from lv_pgmpy.knowledge.text import is_gzip

_MEMORY_LIMIT = "512MB"

# OmniPath spreads an edge's sign over two flags.
_RELATION = """CASE
    WHEN lower(stimulation) IN ('1', 'true') AND lower(inhibition) IN ('1', 'true') THEN 'stimulation and inhibition'
    WHEN lower(stimulation) IN ('1', 'true') THEN 'stimulation'
    WHEN lower(inhibition) IN ('1', 'true') THEN 'inhibition'
    ELSE coalesce(nullif(trim(relation), ''), $relation) END"""

# Several names in a cell are a JSON list in JSON Lines, and joined by bars in KGX's TSV.
_NAMES = """
    SELECT trim(text) AS text, kind, trim(id) AS concept FROM (
        SELECT id, kind, unnest(CASE WHEN starts_with(cell, '[') AND json_valid(cell)
            THEN from_json(cell, '["VARCHAR"]') ELSE string_split(cell, '|') END) AS text
        FROM (SELECT id, unnest([id, name, symbol, synonyms]) AS cell,
                     unnest(['id', 'name', 'name', 'synonym']) AS kind FROM nodes))"""


@dataclass(frozen=True)
class Tables:
    """A table of edges and perhaps one of nodes, each in a file or in memory with its roles as column names."""

    edges: Table | pa.Table
    nodes: Table | pa.Table | None = None

    @property
    def has_scores(self) -> bool:
        return "score" in _roles(self.edges)

    @contextmanager
    def open(self) -> Iterator["_Scanner"]:
        with TemporaryDirectory(prefix="lv-pgmpy-") as folder:
            config: dict[str, Any] = {
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": _MEMORY_LIMIT,
                "preserve_insertion_order": False,
                "temp_directory": folder,
            }
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield _Scanner(self, connection, Path(folder))

    def __repr__(self) -> str:
        return repr(str(self.edges.path)) if isinstance(self.edges, Table) else f"{len(self.edges)} edges"


class _Scanner:
    """DuckDB reads a tidy file directly. If it objects, `Table.rows` either names the fault or writes a tidy copy."""

    def __init__(self, tables: Tables, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.connection, self.folder = connection, folder
        self.tables = {"edges": tables.edges} | ({} if tables.nodes is None else {"nodes": tables.nodes})
        self.relation = getattr(tables.edges, "relation", None) or UNNAMED
        self.ends = {
            end: [column for column in (end, f"{end}_name") if column in _roles(tables.edges)]
            for end in ("source", "target")
        }
        self.tidied: set[str] = set()
        for name, table in self.tables.items():
            if isinstance(table, Table) and not table.is_plain():
                self._tidy(name)

    def scan(self, keys: list[str]) -> tuple[list[Name], list[Edge]]:
        named = []
        if "nodes" in self.tables:
            query = f"SELECT DISTINCT * FROM ({_NAMES}) WHERE lower(nfc_normalize(text)) IN (SELECT unnest($keys))"
            named = [Name(*row) for row in self._ask("nodes", query, keys=keys)]
        hit = {
            end: " OR ".join(f"lower(nfc_normalize(trim({column}))) IN (SELECT unnest($keys))" for column in columns)
            for end, columns in self.ends.items()
        }
        # An edge with one end among the keys is kept, stripped of the rest, as proof that this end is in the graph.
        ends = ", ".join(f"CASE WHEN {end}_hit THEN trim({c}) END" for end in self.ends for c in (end, f"{end}_name"))
        query = f"""
            SELECT DISTINCT {ends}, CASE WHEN source_hit AND target_hit THEN [{_RELATION}, score, negated, directed] END
            FROM (SELECT *, {hit["source"]} AS source_hit, {hit["target"]} AS target_hit FROM edges)
            WHERE source_hit OR target_hit"""
        wanted = [*keys, *(fold(name.concept) for name in named)]
        names, edges = set(named), []
        for source, source_name, target, target_name, rest in self._ask(
            "edges", query, keys=wanted, relation=self.relation
        ):
            for concept, name in ((source, source_name), (target, target_name)):
                names |= {Name(t, kind, concept or name) for t, kind in ((concept, "id"), (name, "name")) if t}
            if rest:
                edges.append(Edge(source or source_name, target or target_name, *rest))
        return list(names), edges

    def similar(self, keys: list[str]) -> list[str]:
        columns = ", ".join(column for columns in self.ends.values() for column in columns)
        texts = {"edges": f"SELECT unnest([{columns}]) AS text FROM edges", "nodes": _NAMES}
        query = """
            SELECT unnest(max_by(text, (likeness, text), 10)) FROM (
                SELECT key, text, jaro_winkler_similarity(key, folded, 0.6) AS likeness
                FROM (SELECT text, lower(text) AS folded FROM (SELECT DISTINCT text FROM ({})) WHERE text <> ''),
                     (SELECT unnest($keys) AS key))
            GROUP BY key"""
        return [text for name in self.tables for (text,) in self._ask(name, query.format(texts[name]), keys=keys)]

    def relations(self) -> dict[str, int]:
        return dict(self._ask("edges", f"SELECT {_RELATION}, count(*) FROM edges GROUP BY 1", relation=self.relation))

    def _ask(self, name: str, query: str, **parameters: object) -> list[Any]:
        """Run a query on the table "edges" or "nodes", which has every role as a column."""
        table = self.tables[name]
        scan, roles = self._scan(name), _roles(table)
        cells = {role: f"c{roles[role]}" if role in roles else "NULL::VARCHAR" for role in _HEADERS[name]}
        if isinstance(table, Table) and name not in self.tidied:
            parameters["path"] = glob.escape(str(table.path))
            for end in {"source", "target", "id"} & roles.keys():
                cells[end] = f"CASE WHEN {cells[end]} <> '' THEN {cells[end]} ELSE error('empty cell') END"
        elif isinstance(table, Table):
            parameters["path"] = glob.escape(str(self.folder / name))
        select = ", ".join(f"{cell} AS {role}" for role, cell in cells.items())
        try:
            return self.connection.execute(
                f"WITH {name} AS (SELECT {select} FROM {scan}) {query}", parameters
            ).fetchall()
        except duckdb.Error:
            if not isinstance(table, Table) or name in self.tidied:
                raise
        self._tidy(name)
        return self._ask(name, query, **parameters)

    def _scan(self, name: str) -> str:
        """SQL for a table, in which the column at position n is called cn."""
        table = self.tables[name]
        if not isinstance(table, Table):
            self.connection.register(
                f"given_{name}", table.rename_columns([f"c{at}" for at in range(table.num_columns)])
            )
            return f"given_{name}"
        tidy = name in self.tidied
        options = f"compression = '{'gzip' if not tidy and is_gzip(table.path) else 'none'}', hive_partitioning = false"
        if table.separator is None and not tidy:
            keys = ", ".join("'{}': 'VARCHAR'".format(key.replace("'", "''")) for key in table.header)
            aliases = ", ".join(f"c{at}" for at in range(len(table.header)))
            options = options.replace("'none'", "'uncompressed'")
            return f"read_json($path, format = 'newline_delimited', columns = {{{keys}}}, {options}) AS t({aliases})"
        columns = ", ".join(f"'c{at}': 'VARCHAR'" for at in (table.roles.values() if tidy else range(table.width)))
        separator, skip = (",", 0) if tidy else (table.separator, table.skip)
        return f"""read_csv($path, auto_detect = false, header = false, delim = '{separator}', skip = {skip},
            quote = '"', escape = '"', strict_mode = true, columns = {{{columns}}}, {options})"""

    def _tidy(self, name: str) -> None:
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(self.tables[name].rows())
        self.tidied.add(name)


_HEADERS = {"edges": EDGE_HEADERS, "nodes": NODE_HEADERS}


def _roles(table: Table | pa.Table) -> dict[str, int]:
    return table.roles if isinstance(table, Table) else {role: at for at, role in enumerate(table.column_names)}

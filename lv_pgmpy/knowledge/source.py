"""What every store of a knowledge graph answers, be it a file, a table or a database."""

import unicodedata
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol


class Name(NamedTuple):
    """One way to call a concept. `kind` is "id", "name" or "synonym"."""

    text: str
    kind: str
    concept: str


class Edge(NamedTuple):
    """An edge between two concepts, with its attributes as the store spells them."""

    source: str
    target: str
    relation: str | None = None
    score: str | None = None
    negated: str | None = None
    directed: str | None = None


class Scanner(Protocol):
    """An open store."""

    def scan(self, keys: list[str]) -> tuple[list[Name], list[Edge]]:
        """The names that fold to one of the keys, and the edges among their concepts."""

    def similar(self, keys: list[str]) -> list[str]:
        """A short list of names among which those nearest to each key are likely to be."""

    def relations(self) -> dict[str, int]:
        """The number of edges of each relation."""


class Source(Protocol):
    """Where a graph is. It holds nothing open, so it can be copied and pickled."""

    @property
    def has_scores(self) -> bool:
        """Whether edges carry a score."""

    def open(self) -> AbstractContextManager[Scanner]:
        """Connect, for a few questions."""


def fold(text: object) -> str:
    """The key under which a name is matched."""
    # Letter by letter, as DuckDB does it: str.lower treats a final sigma and a dotted I specially.
    return "".join(letter.lower()[0] for letter in unicodedata.normalize("NFC", str(text)).strip())

"""Knowledge graphs: read them from files, tables and databases, and find their arcs among a study's variables."""

from lv_pgmpy.knowledge.graph import KnowledgeGraph
from lv_pgmpy.knowledge.matching import Match

__all__ = ["KnowledgeGraph", "Match"]

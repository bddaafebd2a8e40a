"""Learn one causal network from many experiments, as a pgmpy plugin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lv_pgmpy.discretizer import Discretizer
    from lv_pgmpy.estimators.classifier import CausalClassifier
    from lv_pgmpy.estimators.kg2causal import Kg2Causal
    from lv_pgmpy.estimators.learn_and_vote import LearnAndVote
    from lv_pgmpy.estimators.partial_pooling import PartialPooling
    from lv_pgmpy.estimators.tabu_ensemble import TabuEnsemble
    from lv_pgmpy.estimators.tabu_search import TabuSearch
    from lv_pgmpy.knowledge import KnowledgeGraph
    from lv_pgmpy.priors import EdgePrior
    from lv_pgmpy.readers import read_experiments
    from lv_pgmpy.scores import InterventionalBDeu, InterventionalBGe, InterventionalBIC, PartialPoolingScore

__version__ = "0.1.0"

__all__ = [
    "CausalClassifier",
    "Discretizer",
    "EdgePrior",
    "InterventionalBDeu",
    "InterventionalBGe",
    "InterventionalBIC",
    "Kg2Causal",
    "KnowledgeGraph",
    "LearnAndVote",
    "PartialPooling",
    "PartialPoolingScore",
    "TabuEnsemble",
    "TabuSearch",
    "read_experiments",
]

# Importing pgmpy takes seconds, so names load on first use and `lv-pgmpy --help` loads none.
_HOMES = {
    "CausalClassifier": "estimators.classifier",
    "Discretizer": "discretizer",
    "EdgePrior": "priors",
    "InterventionalBDeu": "scores",
    "InterventionalBGe": "scores",
    "InterventionalBIC": "scores",
    "Kg2Causal": "estimators.kg2causal",
    "KnowledgeGraph": "knowledge",
    "LearnAndVote": "estimators.learn_and_vote",
    "PartialPooling": "estimators.partial_pooling",
    "PartialPoolingScore": "scores",
    "TabuEnsemble": "estimators.tabu_ensemble",
    "TabuSearch": "estimators.tabu_search",
    "read_experiments": "readers",
}
_SUBMODULES = ("adapters", "baselines", "datasets", "exports", "metrics", "plots", "report")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]

"""The DAG with the best score of all, by dynamic programming."""

from typing import Any

import numpy as np
from pgmpy.structure_score import BaseStructureScore

from lv_pgmpy.baselines.subsets import Families, find_sinks, score_families, without_bit
from lv_pgmpy.consensus import Evidence
from lv_pgmpy.engine.landscape import Landscape, Start
from lv_pgmpy.engine.rules import Rules
from lv_pgmpy.engine.runner import Runner
from lv_pgmpy.engine.scorers import Scorer
from lv_pgmpy.estimators.score_based import ScoreBasedEstimator
from lv_pgmpy.priors import Prior
from lv_pgmpy.study import Study, VariableTypes

# The tables take 8 n 2ⁿ⁻¹ bytes: 1.6 GB here, and more than twice that for each further variable.
MAX_VARIABLES = 24
# A stretch is a small part of a second: so many rows times parent sets, or so many sets of nodes.
_STRETCH_WORK = 1 << 23
_STRETCH_SETS = 1 << 18


class Simy(ScoreBasedEstimator):
    """The globally best DAG, by the dynamic programming of Silander and Myllymäki (2006).

    Time and memory double with each variable, and more than 24 are refused. Constant columns do not count.
    `max_indegree` saves most of the time. The parameters are those of `TabuSearch`.

    Attributes
    ----------
    best_score_ : float
        The graph's score, prior included. See `CausalEstimator` for the other attributes.

    Examples
    --------
    >>> from lv_pgmpy import TabuSearch
    >>> from lv_pgmpy.datasets import example_study
    >>> study = example_study()
    >>> exact, tabu = (model.fit(study.data, **study.design) for model in (Simy(), TabuSearch()))
    >>> exact.best_score_ >= tabu.best_score_
    True
    """

    def __init__(
        self,
        *,
        scoring_method: str | BaseStructureScore | None = None,
        equivalent_sample_size: float = 1,
        prior: Prior = None,
        max_indegree: int | None = None,
        expert_knowledge: Any = None,
        variable_types: VariableTypes = None,
        return_type: str = "pdag",
        n_jobs: int | None = -1,
        show_progress: bool = True,
    ) -> None:
        self.scoring_method = scoring_method
        self.equivalent_sample_size = equivalent_sample_size
        self.prior = prior
        self.max_indegree = max_indegree
        self.expert_knowledge = expert_knowledge
        self.variable_types = variable_types
        self.return_type = return_type
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def learn(self, study: Study, rules: Rules, seed: int, runner: Runner) -> Evidence:
        nodes = np.flatnonzero((rules.allowed | rules.allowed.T).any(axis=0))
        if len(nodes) > MAX_VARIABLES:
            raise ValueError(
                f"Simy takes at most {MAX_VARIABLES} variables, since its time and memory double with each, and these "
                f"data have {len(nodes)}. Select fewer, or use TabuSearch."
            )
        scorer, best = self.scorer_factory(study)(study), np.zeros_like(rules.allowed)
        if len(nodes):
            best[np.ix_(nodes, nodes)] = _best_dag(scorer, rules, nodes, runner.part(0.99))
        # A greedy search cannot leave the optimum. It scores it and marks its ties, exactly as for other estimators.
        landscape = Landscape(scorer, rules, 0, 1)
        found = landscape.search([Start(seed, False)], runner.part(0.01), origin=best)
        dag, score = landscape.by_arc(found.best > 0), float(found.scores[0])
        return Evidence(landscape.by_arc(found.frequencies), dag, details={"score": score})

    @property
    def best_score_(self) -> float:
        return self._fitted.evidence.details["score"]


def _best_dag(scorer: Scorer, rules: Rules, nodes: np.ndarray, runner: Runner) -> np.ndarray:
    n = len(nodes)
    tables = runner.part(0.95).map(_best_families, (scorer, rules, nodes), range(n), scorer.compiled)
    best_family = np.empty((n, 1 << n - 1))
    # Each table is freed as it is copied, so memory holds them only once.
    for v in reversed(range(n)):
        best_family[v] = tables.pop()
    best_graph, sinks = np.zeros(1 << n), np.zeros(1 << n, dtype=np.int8)
    for first in range(1, 1 << n, _STRETCH_SETS):
        last = min(first + _STRETCH_SETS, 1 << n)
        find_sinks(best_family, best_graph, sinks, first, last)
        runner.advance(0.05 * (last - first) / (1 << n))

    dag, left = np.zeros((n, n), dtype=bool), (1 << n) - 1
    while left:
        v = int(sinks[left])
        left ^= 1 << v
        parents = without_bit.py_func(left, v)
        for i, u in enumerate(np.delete(np.arange(n), v)):
            if best_family[v, parents & ~(1 << i)] == best_family[v, parents]:
                parents &= ~(1 << i)
            else:
                dag[u, v] = True
    return dag


def _best_families(shared: tuple[Scorer, Rules, np.ndarray], position: int, runner: Runner) -> np.ndarray:
    """For each set of the other nodes, the best score that one node can have with parents among them."""
    scorer, rules, nodes = shared
    v, others = int(nodes[position]), np.delete(nodes, position)
    allowed, required = (
        int(arcs[others, v] @ (1 << np.arange(len(others)))) for arcs in (rules.allowed, rules.required)
    )
    scores = np.full(1 << len(others), -np.inf)
    scratch = np.empty((3, len(others)), dtype=np.int32), np.empty(len(others))
    odds = rules.log_odds[others, v].astype(float)
    families = Families(v, others, odds, allowed, required, int(rules.max_indegree), scores, *scratch)
    step = max(1, _STRETCH_WORK // max(scorer.study.n_rows, 1024)) if scorer.compiled else 16
    for first in range(0, len(scores), step):
        last = min(first + step, len(scores))
        score_families(scorer.pointers, families, first, last)
        scorer.check()
        runner.advance((last - first) / len(scores))
    for i in range(len(others)):
        halves = scores.reshape(-1, 2, 1 << i)
        np.maximum(halves[:, 0], halves[:, 1], out=halves[:, 1])
    return scores

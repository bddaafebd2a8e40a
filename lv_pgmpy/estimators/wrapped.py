"""Running an estimator that knows nothing of experiments, such as pgmpy's own, on one experiment."""

import copy
from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG, PDAG
from pgmpy.causal_discovery import GES, PC, ExpertKnowledge, HillClimbSearch

from lv_pgmpy.engine.foreign import observed_frame, rebuilt
from lv_pgmpy.engine.rules import Rules, make_rules
from lv_pgmpy.priors import EdgePrior, log_odds
from lv_pgmpy.scores import StudyScore
from lv_pgmpy.study import Study

# pandas could mistake a small integer name for a level's position.
_FIRST_ALIAS = 10_000


def rules_of(estimator: Any, study: Study) -> Rules:
    """The constraints that the estimator's parameters set, and the prior of its score if that is one of ours."""
    score = getattr(estimator, "scoring_method", None)
    odds = log_odds(score.prior if isinstance(score, StudyScore) else None, study)
    return make_rules(
        study, getattr(estimator, "expert_knowledge", None), getattr(estimator, "max_indegree", None), odds
    )


def learn_with(estimator: Any, study: Study, rules: Rules, seed: int) -> np.ndarray:
    """The arc frequencies, cause by effect, that a copy of the estimator finds under the rules."""
    n, used = study.n_variables, np.flatnonzero((rules.allowed | rules.allowed.T).any(axis=0)).tolist()
    # pgmpy's estimators iterate over sets of names. Integers, unlike text, hash alike in every process.
    numbered = type(estimator) in (HillClimbSearch, PC, GES)
    alias: dict[Hashable, Hashable] = {
        study.variables[v]: _FIRST_ALIAS + v if numbered else study.variables[v] for v in used
    }
    position = {alias[study.variables[v]]: v for v in used}
    frame = observed_frame(study)[list(alias)].set_axis(list(alias.values()), axis=1)

    fitted = _configured(estimator, frame, alias, expert_knowledge(rules, position), seed)
    fitted.fit(frame)
    frequencies = np.zeros((n, n))
    if hasattr(fitted, "edge_probabilities_"):
        table = fitted.edge_probabilities_.loc[list(position), list(position)]
        frequencies[np.ix_(used, used)] = table.fillna(0).to_numpy()
        return frequencies * rules.allowed
    for u, v in _oriented(fitted.causal_graph_, rules, position).edges:
        frequencies[u, v] = 1
    return frequencies / np.maximum(frequencies + frequencies.T, 1)


def expert_knowledge(rules: Rules, position: Mapping[Hashable, int]) -> ExpertKnowledge:
    """The rules among some variables, as pgmpy takes them."""
    name = {v: label for label, v in position.items()}

    def arcs(marked: np.ndarray) -> list[tuple[Hashable, Hashable]]:
        return [(name[u], name[v]) for u, v in np.argwhere(marked).tolist() if u != v and u in name and v in name]

    return ExpertKnowledge(forbidden_edges=arcs(~rules.allowed), required_edges=arcs(rules.required))


def _configured(
    estimator: Any, frame: pd.DataFrame, alias: Mapping[Hashable, Hashable], knowledge: ExpertKnowledge, seed: int
) -> Any:
    """A copy of the estimator for this experiment. pgmpy's scores and tests hold data, and cannot be cloned."""
    estimator = copy.copy(estimator)
    settings = {"expert_knowledge": knowledge, "show_progress": False, "random_state": seed % (1 << 32)}
    for name in ("scoring_method", "ci_test"):
        holder = getattr(estimator, name, None)
        if isinstance(holder, StudyScore):
            prior = holder.prior
            if isinstance(prior, EdgePrior):
                listed = {
                    (alias[u], alias[v]): p for (u, v), p in prior.probabilities.items() if {u, v} <= alias.keys()
                }
                prior = EdgePrior(listed, prior.default)
            settings[name] = rebuilt(holder, frame, experiment=None, targets=None, prior=prior)
        elif hasattr(holder, "data"):
            settings[name] = rebuilt(holder, frame)
    if getattr(estimator, "start_dag", None) is not None:
        settings["start_dag"] = start = DAG()
        start.add_nodes_from(frame.columns)
        start.add_edges_from([(alias[u], alias[v]) for u, v in estimator.start_dag.edges if {u, v} <= alias.keys()])
    vars(estimator).update({name: value for name, value in settings.items() if name in vars(estimator)})
    return estimator


def _oriented(graph: nx.DiGraph, rules: Rules, position: Mapping[Hashable, int]) -> PDAG:
    """The graph over positions, with a direction only where the data or the rules give one.

    An edge found at a target can only point away from it, whichever way the estimator drew it.
    """
    arcs = {(position[u], position[v]) for u, v in graph.edges}
    if not isinstance(graph, PDAG) and nx.is_directed_acyclic_graph(graph):
        arcs = set(DAG(sorted(arcs)).to_pdag().edges) if arcs else arcs
    allowed = rules.allowed
    directed, undirected = set(map(tuple, np.argwhere(rules.required).tolist())), set()
    for u, v in sorted(arcs):
        if not allowed[u, v] or ((v, u) in arcs and allowed[v, u] and rules.log_odds[v, u] > rules.log_odds[u, v]):
            if allowed[v, u]:
                directed.add((v, u))
        elif (v, u) in arcs and allowed[v, u] and rules.log_odds[v, u] == rules.log_odds[u, v]:
            undirected.add((min(u, v), max(u, v)))
        else:
            directed.add((u, v))
    return PDAG(sorted(directed), sorted(undirected)).apply_meeks_rules(apply_r4=True)

"""Slow, literal versions of the scores, priors and search. Nothing here comes from the package.

A graph is a frozenset of (cause, effect) pairs. `targeted` maps a variable to a mask of the rows in which it was a
target.
"""

from collections import Counter
from functools import cache
from itertools import combinations, permutations, product
from math import fsum, inf, lgamma, log, pi, prod

import numpy as np
from scipy.special import multigammaln


def _own_rows(data, child, targeted):
    return data[~np.asarray(targeted[child])] if targeted and child in targeted else data


def bdeu(data, child, parents, targeted=None, sample_size=1.0, states=None):
    n_states = {name: len((states or {}).get(name) or set(data[name].tolist())) for name in (child, *parents)}
    q, r = prod(n_states[u] for u in parents), n_states[child]
    rows = _own_rows(data, child, targeted)
    cells = list(zip(*(rows[name].tolist() for name in (*parents, child)), strict=True))
    a, b = sample_size / q, sample_size / (q * r)
    terms = [lgamma(a) - lgamma(a + n) for n in Counter(cell[:-1] for cell in cells).values()]
    return fsum(terms + [lgamma(b + n) - lgamma(b) for n in Counter(cells).values()])


def _standardised(data, child, parents, targeted):
    """The child's rows of the child, then the parents, in units of the whole study's standard deviations."""
    family = data[[child, *parents]]
    return _own_rows((family - family.mean()) / family.std(), child, targeted).to_numpy()


def bge(data, child, parents, targeted=None):
    """Kuipers, Moffa and Heckerman (2014), with the prior mean at the sample mean, worth one row."""
    x = _standardised(data, child, parents, targeted)
    n, n_variables = len(x), data.shape[1]
    freedom = n_variables + 2
    t = (freedom - n_variables - 1) / 2

    def marginal(block):
        d = block.shape[1]
        if n == 0 or d == 0:
            return 0.0
        centred, own = block - block.mean(axis=0), freedom - n_variables + d
        gammas = multigammaln((n + own) / 2, d) - multigammaln(own / 2, d)
        determinants = own / 2 * d * log(t) - (n + own) / 2 * np.linalg.slogdet(t * np.eye(d) + centred.T @ centred)[1]
        return -d / 2 * log(n + 1) - n * d / 2 * log(pi) + gammas + determinants

    return marginal(x) - marginal(x[:, 1:])


def gaussian_bic(data, child, parents, targeted=None):
    x = _standardised(data, child, parents, targeted)
    if (n := len(x)) == 0:
        return 0.0
    design = np.column_stack([np.ones(n), x[:, 1:]])
    residuals = x[:, 0] - design @ np.linalg.lstsq(design, x[:, 0], rcond=None)[0]
    return -n / 2 * (log(2 * pi * np.mean(residuals**2)) + 1) - (len(parents) + 2) / 2 * log(n)


def log_prior(graph, names, kind="uniform", listed=None):
    """The sum over pairs of the log-probability of their outcome. `listed` holds single arcs' probabilities."""
    total, listed = 0.0, listed or {}
    for a, b in combinations(names, 2):
        outcomes = [(a, b), (b, a), None]
        outcome = next((arc for arc in outcomes if arc in graph), None)
        if known := {arc: listed[arc] for arc in outcomes if arc in listed}:
            p = known.get(outcome, (1 - sum(known.values())) / (3 - len(known)))
        elif kind == "vsp":
            p = prod(1 / len(names) if arc in graph else 1 - 1 / len(names) for arc in outcomes[:2])
        else:
            p = {"uniform": 1 / 3, "marginal": 1 / 4 if outcome else 1 / 2}[kind]
        total += log(p) if p else -inf
    return total


def parents_of(graph, v):
    return tuple(sorted(u for u, w in graph if w == v))


def graph_score(local, names, kind="uniform", listed=None):
    """The function that scores a graph: its local scores, and its prior relative to the empty graph's."""
    local, empty = cache(local), log_prior(frozenset(), names, kind, listed)

    def score(graph):
        return sum(local(v, parents_of(graph, v)) for v in names) + log_prior(graph, names, kind, listed) - empty

    return score


def is_acyclic(graph):
    while graph:
        effects = {v for _, v in graph}
        left = {(u, v) for u, v in graph if u in effects}
        if len(left) == len(graph):
            return False
        graph = left
    return True


@cache
def all_dags(names):
    choices = [([], [(a, b)], [(b, a)]) for a, b in combinations(names, 2)]
    graphs = (frozenset(arc for arcs in choice for arc in arcs) for choice in product(*choices))
    return [graph for graph in graphs if is_acyclic(graph)]


def obeys(graph, forbidden=(), required=(), max_indegree=inf):
    crowded = any(n > max_indegree for n in Counter(v for _, v in graph).values())
    return not crowded and graph >= set(required) and graph.isdisjoint(forbidden)


def skeleton(graph):
    return frozenset(frozenset(arc) for arc in graph)


def _v_structures(graph):
    joined = skeleton(graph)
    return {(a, v, b) for (a, v), (b, w) in permutations(graph, 2) if v == w and frozenset((a, b)) not in joined}


def equivalence_class(graph, target_sets=((),)):
    """The DAGs that no experiment tells from this one (Hauser and Bühlmann 2012, Theorem 10)."""

    def marks(dag):
        return _v_structures(dag), [skeleton((u, v) for u, v in dag if v not in hit) for hit in target_sets]

    own, turned = marks(graph), map(frozenset, product(*((arc, arc[::-1]) for arc in graph)))
    return [dag for dag in turned if is_acyclic(dag) and marks(dag) == own]


def tabu_search(score, names, length):
    """The best graph met from the empty one, taking the best move that is not to one of the last `length` graphs."""
    graph = best = frozenset()
    visited, fruitless = [], 0
    while fruitless < max(length, 1):
        visited.append(graph)
        moves = [graph ^ {arc} for arc in permutations(names, 2)] + [graph ^ {arc, arc[::-1]} for arc in sorted(graph)]
        moves = [move for move in moves if is_acyclic(move) and move not in visited[max(len(visited) - length, 0) :]]
        if not moves:
            break
        graph, fruitless = max(moves, key=score), fruitless + 1
        if score(graph) > score(best) + 1e-6:
            best, fruitless = graph, 0
    return best

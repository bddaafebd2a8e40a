"""How one variable follows from its parents, and how an experiment changes that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from lv_pgmpy.study.columns import in_natural_order

Network: TypeAlias = DiscreteBayesianNetwork | LinearGaussianBayesianNetwork

# Lets a tilt reach the states that a table rules out.
_FLOOR = 0.01
# A Gaussian target is fixed at a draw from its marginal, made this many times as wide.
_WIDENING = 2.0
# The share of a tilt that reaches a Gaussian variable's weights and noise.
_SCALE_SHARE = 0.25


@dataclass(frozen=True)
class Table:
    """A discrete variable. `probabilities` has one axis a parent, then one for its own states."""

    parents: tuple[Hashable, ...]
    probabilities: np.ndarray
    states: Sequence[Hashable]

    def fixed(self, rng: np.random.Generator) -> "Table":
        """The variable held at a random state."""
        return Table((), 1.0 * (np.arange(len(self.states)) == rng.integers(len(self.states))), self.states)

    def tilted(self, sigma: float, rng: np.random.Generator) -> "Table":
        """The table with each state made more or less likely, by one factor for all its rows."""
        weights = (self.probabilities + _FLOOR) * rng.lognormal(0, sigma, len(self.states))
        return replace(self, probabilities=weights / weights.sum(axis=-1, keepdims=True))

    def sample(self, parents: list[np.ndarray], n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """One state's code for each row of the parents' codes."""
        row: np.ndarray = np.zeros(n_rows if parents else 1, dtype=np.intp)
        for codes, n_states in zip(parents, self.probabilities.shape, strict=False):
            row *= n_states
            row += codes
        cumulative = self.probabilities.reshape(-1, len(self.states)).cumsum(axis=1)
        # Published tables are rounded, and the shortfall must not go to a last state that is impossible.
        cumulative /= cumulative[:, -1:]
        draws, drawn = rng.random(n_rows), np.zeros(n_rows, dtype=np.min_scalar_type(-len(self.states)))
        for bound in cumulative.T[:-1]:
            drawn += draws >= bound.take(row)
        return drawn

    def column(self, values: np.ndarray) -> pd.Categorical:
        """Sampled codes under their states' names."""
        return pd.Categorical.from_codes(values, pd.Index(self.states, tupleize_cols=False), validate=False)


@dataclass(frozen=True)
class Linear:
    """A Gaussian variable: `mean`, plus the weighted deviations of its parents from `centres`, plus noise."""

    parents: tuple[Hashable, ...]
    weights: np.ndarray
    centres: np.ndarray
    mean: float
    noise: float
    marginal_sd: float

    def fixed(self, rng: np.random.Generator) -> "Linear":
        """The variable held at a random value."""
        return Linear((), np.empty(0), np.empty(0), rng.normal(self.mean, _WIDENING * self.marginal_sd), 0.0, 0.0)

    def tilted(self, sigma: float, rng: np.random.Generator) -> "Linear":
        """The equation shifted and rescaled. Weights turn about the parents' means, so offsets have no say."""
        factors = rng.lognormal(0, _SCALE_SHARE * sigma, len(self.parents) + 1)
        mean = rng.normal(self.mean, sigma * self.noise)
        return replace(self, mean=mean, weights=self.weights * factors[1:], noise=self.noise * factors[0])

    def sample(self, parents: list[np.ndarray], n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """One value for each row of the parents' values."""
        drawn = rng.normal(self.mean - self.weights @ self.centres, self.noise, n_rows)
        for values, weight in zip(parents, self.weights, strict=True):
            drawn += weight * values
        return drawn

    def column(self, values: np.ndarray) -> np.ndarray:
        """Sampled values, which need no names."""
        return values


Mechanism = Table | Linear


def mechanisms_of(network: Network) -> dict[Hashable, Mechanism]:
    """Each variable's mechanism, parents first, in an order that depends on the names and arcs alone."""
    rank = {name: position for position, name in enumerate(in_natural_order(network))}
    by_name = {cpd.variable: cpd for cpd in network.cpds}
    cpds = {name: by_name[name] for name in nx.lexicographical_topological_sort(network, key=rank.get)}
    if isinstance(network, DiscreteBayesianNetwork):
        return {
            name: Table(tuple(cpd.variables[1:]), np.moveaxis(np.asarray(cpd.values), 0, -1), cpd.state_names[name])
            for name, cpd in cpds.items()
        }
    mechanisms: dict[Hashable, Mechanism] = {}
    # Row v holds the total effect on v of every variable's standardised noise.
    means, loadings = np.zeros(len(rank)), np.zeros((len(rank), len(rank)))
    for name, cpd in cpds.items():
        v, parents, weights = rank[name], [rank[parent] for parent in cpd.evidence], cpd.beta[1:].astype(float)
        means[v] = cpd.beta[0] + weights @ means[parents]
        loadings[v] = weights @ loadings[parents]
        loadings[v, v] = cpd.std
        spread = float(np.linalg.norm(loadings[v]))
        mechanisms[name] = Linear(tuple(cpd.evidence), weights, means[parents], means[v], cpd.std, spread)
    return mechanisms

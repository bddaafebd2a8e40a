"""Choosing, for one node and one set of parents, which experiments share its mechanism."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lv_pgmpy.kernels.compiling import kernel

# What an experiment may do with a node's mechanism: share it, replace it by one with the same parents, or cut it off.
SHARE, REPLACE, CUT = range(3)


class Switches(NamedTuple):
    """The prior over what experiments do, and one thread's scratch."""

    targeted: np.ndarray  # bool, variables by experiments
    measured: np.ndarray
    # The log-probability of each choice, for a node that is no target's child, a target's child, and a target.
    log_prior: np.ndarray
    drift: float  # the variance of a shared mechanism's shift in each experiment
    pinned: np.ndarray  # for each experiment, 1 to make it share, -1 to keep it from sharing, else 0
    sharing: np.ndarray  # bool: the choices that the last family made
    alone: np.ndarray  # choices by experiments: each experiment's log-likelihood
    relief: np.ndarray


def switching(fit_shared: Callable[..., float]) -> Any:
    """The kernel that scores a family by its best choices, given the one that fits the sharing experiments together.

    `fit_shared(model, v, size, warm)` returns their log marginal likelihood, and writes each one's part in the fit to
    `alone[SHARE]`. The caller fills the other rows of `alone`.
    """

    @kernel
    def choose(model: Any, v: int, parents: np.ndarray, size: int) -> float:
        switches = model.switches
        alone, sharing, relief = switches.alone, switches.sharing, switches.relief
        apart = 0.0
        for e in range(len(sharing)):
            role = 0
            for u in parents:
                role |= switches.targeted[u, e]
            prior = switches.log_prior[2 if switches.targeted[v, e] else role]
            # From here on, the best that the experiment can do without sharing, net of the prior for sharing.
            own = max(alone[REPLACE, e] + prior[REPLACE], alone[CUT, e] + prior[CUT])
            sharing[e] = switches.measured[v, e] and not switches.targeted[v, e] and switches.pinned[e] >= 0
            if sharing[e]:
                relief[e] = own - prior[SHARE]
                apart += prior[SHARE]
            elif switches.measured[v, e]:
                # As in the other scores, how a target's values were chosen is not the network's to explain.
                apart += own - (alone[CUT, e] if switches.targeted[v, e] else 0.0)
        warm = False
        while True:
            together, best = fit_shared(model, v, size, warm), 0.0
            for e in range(len(sharing)):
                if sharing[e] and switches.pinned[e] == 0:
                    best = max(best, relief[e] - alone[SHARE, e])
            if best == 0:
                return together + apart
            # An outlier makes the rest look bad too, so only those nearly as bad as the worst leave at once.
            for e in range(len(sharing)):
                if sharing[e] and switches.pinned[e] == 0 and relief[e] - alone[SHARE, e] > 0.7 * best:
                    sharing[e] = False
                    apart += relief[e]
            warm = True

    return choose

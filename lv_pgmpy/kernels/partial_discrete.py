"""The partial-pooling score of a discrete family.

Experiments that share a node's table each tilt it: `P(k | j, e) ∝ table[j, k] · tilt[e, k]`, where the log of each
tilt is normal about zero. Their marginal likelihood is that of their pooled counts, times what the tilts add by
Laplace's approximation.

Each table row has the same Dirichlet prior, however many rows there are. BDeu's shrinks with their number, and so
rewards any large family that happens to leave its node deterministic.
"""

from math import exp, log
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from lv_pgmpy.kernels.bdeu import log_rising, tabulate_rising
from lv_pgmpy.kernels.compiling import inlined, kernel
from lv_pgmpy.kernels.counting import KEY, Rows, Tally, largest_count, n_states, row_length, toggling
from lv_pgmpy.kernels.scoring import CompiledScore
from lv_pgmpy.kernels.switching import CUT, REPLACE, SHARE, Switches, switching

_MOST_STEPS = 20
_CONVERGED_NATS = 0.03
# The planes of `Groups.by_state`.
_LOG_TILT, _TILT, _SURPLUS, _INFORMATION = range(4)


class Groups(NamedTuple):
    """A family's counts. A group is the rows of one experiment under one parent configuration."""

    first: np.ndarray  # configuration j has the groups first[j]:first[j + 1]
    experiment: np.ndarray
    total: np.ndarray
    counts: np.ndarray  # groups by states, flattened, as are the next two by configurations
    pooled: np.ndarray
    table: np.ndarray
    by_state: np.ndarray  # planes by experiments by states
    expected: np.ndarray
    digits: np.ndarray  # each cell's configuration, experiment and state


class PartialDiscrete(NamedTuple):
    rows: Rows
    tally: Tally
    strata: int
    sample_size: float  # the weight, in rows, of the prior on each row of a table
    rising: np.ndarray  # one table for cells and one for their totals
    groups: Groups
    switches: Switches
    cut: np.ndarray  # nodes by experiments: the log-likelihood without parents
    logs: np.ndarray  # the log of each count


def new_groups(n_rows: int, most_states: int, n_experiments: int) -> Groups:
    first, experiment = np.empty((2, n_rows + 2), dtype=np.uint32)
    counts, pooled, table = np.empty((3, (n_rows + 1) * most_states))
    by_state, digits = np.zeros((4, n_experiments, most_states)), np.empty((n_rows + 1, 3), dtype=np.uint32)
    total, expected = np.empty(n_rows + 1), np.empty(most_states)
    return Groups(first, experiment, total, counts, pooled, table, by_state, expected, digits)


@inlined
def _at(i: int, r: int, k: int) -> np.uint64:
    return np.uint64(np.int64(i) * r + k)


@inlined
def _normaliser(groups: Groups, j: int, e: int, r: int) -> float:
    total = 0.0
    for k in range(r):
        total += groups.table[_at(j, r, k)] * groups.by_state[_TILT, e, k]
    return total


@inlined
def _refit_row(groups: Groups, sharing: np.ndarray, j: int, r: int) -> None:
    """One step of proportional fitting for a table row. Then add the row's part in the tilts' gradient."""
    table, by_state, expected = groups.table, groups.by_state, groups.expected
    for k in range(r):
        expected[k] = 1e-300
    for g in range(groups.first[j], groups.first[j + 1]):
        e = groups.experiment[g]
        if sharing[e]:
            scale = groups.total[g] / _normaliser(groups, j, e, r)
            for k in range(r):
                expected[k] += scale * by_state[_TILT, e, k]
    for k in range(r):
        table[_at(j, r, k)] = groups.pooled[_at(j, r, k)] / expected[k]
    for g in range(groups.first[j], groups.first[j + 1]):
        e = groups.experiment[g]
        if sharing[e]:
            scale = 1 / _normaliser(groups, j, e, r)
            for k in range(r):
                p = scale * table[_at(j, r, k)] * by_state[_TILT, e, k]
                by_state[_SURPLUS, e, k] += groups.counts[_at(g, r, k)] - groups.total[g] * p
                by_state[_INFORMATION, e, k] += groups.total[g] * p * (1 - p)


@inlined
def _fit_tilts(groups: Groups, sharing: np.ndarray, n_configurations: int, r: int, drift: float) -> None:
    """Alternate between the table and damped Newton steps for the tilts, until those have little left to gain."""
    by_state, n_sharing = groups.by_state, max(1, sharing.sum())
    for step in range(_MOST_STEPS):
        for e in range(len(sharing)):
            for k in range(r):
                by_state[_SURPLUS, e, k] = by_state[_INFORMATION, e, k] = 0.0
        for j in range(n_configurations):
            occupied = 0
            for k in range(r):
                occupied += groups.pooled[_at(j, r, k)] > 0
            if occupied > 1 and groups.first[j + 1] > groups.first[j] + 1:
                _refit_row(groups, sharing, j, r)
            else:
                # Tilts change nothing in a row of one state, or of one experiment.
                for k in range(r):
                    tilt = by_state[_TILT, groups.experiment[groups.first[j]], k]
                    groups.table[_at(j, r, k)] = groups.pooled[_at(j, r, k)] / tilt
        left = 0.0
        for e in range(len(sharing)):
            for k in range(r):
                slope = by_state[_SURPLUS, e, k] - by_state[_LOG_TILT, e, k] / drift
                # The multinomial's curvature is at most twice its diagonal.
                by_state[_SURPLUS, e, k] = slope / (2 * by_state[_INFORMATION, e, k] + 1 / drift)
                left += sharing[e] * slope * by_state[_SURPLUS, e, k]
        if left < _CONVERGED_NATS or step == _MOST_STEPS - 1:
            return
        for k in range(r):
            mean = 0.0
            for e in range(len(sharing)):
                by_state[_LOG_TILT, e, k] += min(max(by_state[_SURPLUS, e, k], -1.0), 1.0)
                mean += sharing[e] * by_state[_LOG_TILT, e, k] / n_sharing
            # What all the tilts have in common belongs to the table.
            for e in range(len(sharing)):
                by_state[_LOG_TILT, e, k] = sharing[e] * (by_state[_LOG_TILT, e, k] - mean)
                by_state[_TILT, e, k] = exp(by_state[_LOG_TILT, e, k])
            shift = exp(mean)
            for j in range(n_configurations):
                groups.table[_at(j, r, k)] *= shift


@inlined
def _tilts_cost(groups: Groups, e: int, r: int, drift: float, n_sharing: int) -> float:
    """What the prior charges for an experiment's tilts, Occam's factor included.

    Only their ratios are free, and one experiment's worth of freedom is the table's.
    """
    squares, volume, widest = 0.0, 1.0, 1.0
    for k in range(r):
        squares += groups.by_state[_LOG_TILT, e, k] ** 2
        width = 1 + 2 * drift * groups.by_state[_INFORMATION, e, k]
        volume, widest = min(volume * width, 1e300), max(widest, width)
    return (squares / drift + log(volume / widest) * (1 - 1 / n_sharing)) / 2


@inlined
def _fit_shared(model: PartialDiscrete, v: int, n_configurations: int, warm: bool) -> float:
    groups, sharing, fits, r = (
        model.groups,
        model.switches.sharing,
        model.switches.alone[SHARE],
        n_states(model.rows, v),
    )
    drift, score, untilted = model.switches.drift, 0.0, 0.0
    for j in range(n_configurations):
        total = 0
        for k in range(r):
            pooled = 0.0
            for g in range(groups.first[j], groups.first[j + 1]):
                pooled += sharing[groups.experiment[g]] * groups.counts[_at(g, r, k)]
            groups.pooled[_at(j, r, k)] = pooled
            if not warm or drift == 0:
                groups.table[_at(j, r, k)] = pooled
            score += log_rising(model.rising[0], int(pooled))
            untilted += pooled * model.logs[np.uint64(pooled)]
            total += int(pooled)
        score -= log_rising(model.rising[1], total)
        untilted -= total * model.logs[np.uint64(total)]
    for e in range(len(sharing)):
        fits[e] = 0.0
        for k in range(0 if warm else r):
            groups.by_state[_LOG_TILT, e, k], groups.by_state[_TILT, e, k] = 0.0, 1.0
    if drift > 0:
        _fit_tilts(groups, sharing, n_configurations, r, drift)
    log_table = groups.expected
    for j in range(n_configurations):
        for k in range(r):
            value = groups.table[_at(j, r, k)]
            log_table[k] = model.logs[np.uint64(value)] if drift == 0 or value == 0 else log(value)
        for g in range(groups.first[j], groups.first[j + 1]):
            e = groups.experiment[g]
            if sharing[e]:
                total = _normaliser(groups, j, e, r)
                fit = -groups.total[g] * (model.logs[np.uint64(total)] if drift == 0 else log(total))
                for k in range(r):
                    fit += groups.counts[_at(g, r, k)] * (log_table[k] + groups.by_state[_LOG_TILT, e, k])
                fits[e] += fit
    if drift == 0:
        return score
    n_sharing = sharing.sum()
    for e in range(len(sharing)):
        if sharing[e]:
            fits[e] -= _tilts_cost(groups, e, r, drift, n_sharing)
            score += fits[e]
    return score - untilted


_choose = switching(_fit_shared)


@kernel
def _family(
    model: PartialDiscrete, v: int, parents: np.ndarray, cells: np.ndarray, table: np.ndarray, width: int, _: float
) -> float:
    groups, alone, r, most = model.groups, model.switches.alone, n_states(model.rows, v), largest_count(model.rows)
    tabulate_rising(model.rising[0], model.sample_size / r, most)
    tabulate_rising(model.rising[1], model.sample_size, most)
    n_experiments, digits = alone.shape[1], groups.digits
    if width == 1:
        # A family's own table always comes before those with a candidate added, which have the same cells.
        for c in range(len(cells)):
            key = cells[c, KEY]
            digits[c, 0], digits[c, 1], digits[c, 2] = key // (r * n_experiments), key // r % n_experiments, key % r
    for e in range(n_experiments):
        alone[REPLACE, e], alone[CUT, e] = 0.0, model.cut[v, e]
    j = g = -1
    for x in range(width):
        counts, last = table[x * row_length(len(cells)) :], -1
        for c in range(len(cells)):
            if counts[c] == 0:
                continue
            e, fresh = digits[c, 1], last < 0 or digits[c, 0] != digits[last, 0]
            if fresh or e != digits[last, 1]:
                g += 1
                groups.experiment[g], groups.total[g] = e, 0.0
                for k in range(r):
                    groups.counts[_at(g, r, k)] = 0.0
            if fresh:
                j += 1
                groups.first[j] = g
            groups.counts[_at(g, r, digits[c, 2])] = counts[c]
            groups.total[g] += counts[c]
            alone[REPLACE, e] += log_rising(model.rising[0], counts[c])
            last = c
    groups.first[j + 1] = g + 1
    for i in range(g + 1):
        alone[REPLACE, groups.experiment[i]] -= log_rising(model.rising[1], int(groups.total[i]))
    return _choose(model, v, parents, j + 1)


_score_toggles = toggling(_family)


@CompiledScore
def partial_discrete(model: Any, v: int, parents: Any, k: int, candidates: Any, m: int, out: Any) -> float:
    return _score_toggles(model[0], v, carray(parents, k), carray(candidates, m), carray(out, m))

"""The partial-pooling score of a continuous or mixed family.

Experiments that share a node's regression each shift its intercept, by a normal amount in units of its noise. That
only weights the scatter between the experiments' means less than the scatter within them, so BGe still applies.
"""

from math import log, pi
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from lv_pgmpy.kernels.compiling import inlined, kernel
from lv_pgmpy.kernels.counting import holds
from lv_pgmpy.kernels.gaussian import Gaussian, score_gaussian_toggles
from lv_pgmpy.kernels.scoring import CompiledScore
from lv_pgmpy.kernels.switching import CUT, REPLACE, SHARE, Switches, switching


class PartialGaussian(NamedTuple):
    each: Gaussian  # one pattern for each experiment
    means: np.ndarray  # experiments by features
    shared: Gaussian  # one pattern, which is rewritten for each family
    switches: Switches
    cut: np.ndarray  # nodes by experiments: the log-likelihood without parents
    own: np.ndarray  # scratch, as are the rest: experiments by candidates
    family: np.ndarray
    features: np.ndarray
    centre: np.ndarray
    contrast: np.ndarray


@inlined
def _weight(model: PartialGaussian, e: int) -> float:
    """How many rows an experiment's mean is worth."""
    n = model.each.n_rows[e]
    return model.switches.sharing[e] * n / (1 + model.switches.drift * n)


@inlined
def _fit_shared(model: PartialGaussian, v: int, n_parents: int, _: bool) -> float:
    each, shared, sharing, means = model.each, model.shared, model.switches.sharing, model.means
    features, centre, contrast, fits = model.features, model.centre, model.contrast, model.switches.alone[SHARE]
    size, n, worth = 0, 0.0, 0.0
    for i in range(n_parents + 1):
        u = model.family[i] if i < n_parents else v
        for feature in range(each.offset[u], each.offset[u + 1]):
            features[size], centre[size] = feature, 0.0
            size += 1
    for e in range(len(sharing)):
        n, worth = n + sharing[e] * each.n_rows[e], worth + _weight(model, e)
    if n == 0:
        return 0.0
    for e in range(len(sharing)):
        for a in range(size):
            centre[a] += _weight(model, e) / worth * means[e, features[a]]
    for a in range(size):
        for b in range(a + 1):
            fa, fb, total = features[a], features[b], 0.0
            for e in range(len(sharing)):
                between = _weight(model, e) * (means[e, fa] - centre[a]) * (means[e, fb] - centre[b])
                total += sharing[e] * each.scatter[e, fb, fa] + between
            shared.scatter[0, fb, fa] = total
        shared.squares[0, features[a]] = shared.scatter[0, features[a], features[a]]
    shared.n_rows[0] = n
    score = score_gaussian_toggles(shared, np.int64(0), v, model.family[:n_parents], model.family[:0], contrast[:0])

    width, factor = each.offset[v + 1] - each.offset[v], shared.factor[1]
    for e in range(len(sharing)):
        fits[e] = -width / 2 * log(1 + model.switches.drift * each.n_rows[e])
        score += sharing[e] * fits[e]
    for row in range(size - width, size):
        # A row of the inverse of the Cholesky factor turns the features into the residual, scaled to unit scatter.
        contrast[row] = factor[row, row]
        for a in range(row - 1, -1, -1):
            contrast[a] = 0.0
            for b in range(a + 1, row + 1):
                contrast[a] -= contrast[b] * factor[b, a] * factor[a, a]
        log_density = log(factor[row, row] ** 2 * n / (2 * pi)) / 2
        for e in range(len(sharing)):
            within, shift = 0.0, 0.0
            for a in range(row + 1):
                shift += contrast[a] * (means[e, features[a]] - centre[a])
                within += contrast[a] ** 2 * each.squares[e, features[a]]
                for b in range(a):
                    within += 2 * contrast[a] * contrast[b] * each.scatter[e, features[b], features[a]]
            fits[e] += each.n_rows[e] * log_density - n / 2 * (within + _weight(model, e) * shift**2)
    # BGe charged for knowing the common intercept to within all the rows, but drift leaves it vaguer.
    return score + width / 2 * log((n + 1) / (worth + 1))


_choose = switching(_fit_shared)


@kernel
def _score_toggles(
    model: PartialGaussian, v: int, parents: np.ndarray, candidates: np.ndarray, out: np.ndarray
) -> float:
    alone, last, score = model.switches.alone, len(candidates), 0.0
    for e in range(alone.shape[1]):
        model.own[e, last] = score_gaussian_toggles(model.each, e, v, parents, candidates, model.own[e])
        alone[CUT, e] = model.cut[v, e]
    for i in range(last + 1):
        toggled, size = candidates[i] if i < last else -1, 0
        for u in parents:
            model.family[size] = u
            size += u != toggled
        model.family[size] = toggled
        size += toggled >= 0 and not holds(parents, toggled)
        for e in range(alone.shape[1]):
            alone[REPLACE, e] = model.own[e, i]
        score = _choose(model, v, model.family[:size], size)
        if i < last:
            out[i] = score
    return score


@CompiledScore
def partial_gaussian(model: Any, v: int, parents: Any, k: int, candidates: Any, m: int, out: Any) -> float:
    return _score_toggles(model[0], v, carray(parents, k), carray(candidates, m), carray(out, m))

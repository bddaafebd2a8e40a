"""Hashes and random numbers (SplitMix64), so that a start depends on its seed and on nothing else."""

import numpy as np

from lv_pgmpy.kernels.compiling import inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def scramble(value: int) -> np.uint64:
    z = (np.uint64(value) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def uniform(state: np.ndarray) -> float:
    """A number in [0, 1). The state is an array of one uint64."""
    state[0] += np.uint64(1)
    return (scramble(state[0]) >> np.uint64(11)) * 2.0**-53


@inlined
def below(state: np.ndarray, bound: int) -> int:
    return int(uniform(state) * bound)


@inlined
def permute(state: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with a random order of its own indices."""
    for i in range(len(out)):
        j = below(state, i + 1)
        out[i] = out[j]
        out[j] = i

"""Time the arcs among 100 variables of a 10-million-edge file against pandas reading that file.

Run as ``python benchmarks/knowledge_scan.py``. Each measurement has a fresh process, so that its peak memory is its
own; imports count towards memory but not time. Needs Linux or macOS, and about 400 MB in the temporary folder.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from lv_pgmpy.knowledge import KnowledgeGraph

Arcs = set[tuple[Any, Any]]
RELATIONS = np.array(["activates", "inhibits", "regulated_by", "interacts_with"])
VARIABLES = [f"GENE{number}" for number in range(100)]
CHUNK = 500_000


def generate(path: Path, edges: int, concepts: int) -> Arcs:
    """Write a random edge table, and return the arcs that it holds among the variables."""
    rng = np.random.default_rng(0)
    names = np.array([f"GENE{number}" for number in range(concepts)], dtype=object)
    arcs = set()
    for start in range(0, edges, CHUNK):
        size = min(CHUNK, edges - start)
        u, v = rng.integers(concepts, size=(2, size))
        relation = rng.choice(RELATIONS, size)
        chunk = pd.DataFrame(
            {"source": names[u], "relation": relation, "target": names[v], "score": rng.integers(1000, size=size)}
        )
        chunk.to_csv(path, sep="\t", index=False, mode="a", header=start == 0)
        for at in np.flatnonzero((np.maximum(u, v) < len(VARIABLES)) & (u != v)):
            if relation[at] != "regulated_by":
                arcs.add((names[u[at]], names[v[at]]))
            if relation[at] in ("regulated_by", "interacts_with"):
                arcs.add((names[v[at]], names[u[at]]))
    return arcs


def scan(path: Path) -> Arcs:
    return KnowledgeGraph.read(path).arcs(VARIABLES)


def load(path: Path) -> int:
    return len(pd.read_csv(path, sep="\t"))


def measure(task: Callable[..., Any], *arguments: object) -> tuple[Any, float, float]:
    """The task's result, its seconds, and the process's peak megabytes."""
    start = time.perf_counter()
    result = task(*arguments)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def apart(task: Callable[..., Any], *arguments: object) -> tuple[Any, float, float]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(measure, task, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--concepts", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "graph.tsv"
        expected = apart(generate, path, options.edges, options.concepts)[0]
        print(f"{options.edges:,} edges, {path.stat().st_size / 1e6:.0f} MB, {len(expected)} arcs among the variables")
        ours, theirs = zip(*[(apart(scan, path), apart(load, path)) for _ in range(options.repeats)], strict=True)
    if any(run[0] != expected for run in ours):
        sys.exit("The scan's arcs differ from those that were written.")
    seconds = [median(run[1] for run in runs) for runs in (ours, theirs)]
    for name, runs, took in zip(("KnowledgeGraph", f"pandas {pd.__version__}"), (ours, theirs), seconds, strict=True):
        print(f"{name:16} {took:6.2f} s (median) {max(run[2] for run in runs):6.0f} MB (peak)")
    print(f"{seconds[1] / seconds[0]:.1f} times as fast")


if __name__ == "__main__":
    main()

"""Measure what a knowledge graph adds, with the paper's prior and with the learnt one.

Run as ``python benchmarks/knowledge_priors.py``. Every prior goes through Algorithm 1, with the same search.
"""

import argparse
from itertools import permutations, product
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from lv_pgmpy import Kg2Causal, KnowledgeGraph, TabuEnsemble
from lv_pgmpy.datasets import random_network, simulate
from lv_pgmpy.metrics import evaluate

UNINFORMATIVE = ["uniform", "marginal", "vsp"]
# The constants of the learnt prior were chosen on the second group, with seeds below 100, and never on the first.
NETWORKS = {
    "held out": ["sachs", "water", "hepar2", "win95pts", "ecoli70", "magic-irri"],
    "new seeds": ["child", "insurance", "alarm", "discrete", "gaussian", "magic-niab"],
}
ROWS = (100, 500)
FIRST_SEED = 100
QUIET: dict[str, Any] = {"n_jobs": 1, "show_progress": False}


def simulated_graph(truth: nx.DiGraph, seed: int, informative: bool = True) -> KnowledgeGraph:
    """60% of the true arcs and as many false ones, or as many arcs in all drawn at random."""
    random, count = np.random.default_rng(seed), round(0.6 * truth.number_of_edges())
    pairs = list(permutations(sorted(truth), 2))
    true, false = [arc for arc in pairs if arc in truth.edges], [arc for arc in pairs if arc not in truth.edges]
    sources = [(true, count), (false, count)] if informative else [(pairs, 2 * count)]
    graph = nx.empty_graph(sorted(truth), nx.DiGraph)
    graph.add_edges_from(arcs[i] for arcs, size in sources for i in random.choice(len(arcs), size, replace=False))
    return KnowledgeGraph.from_networkx(graph)


def trial(name: str, n_rows: int, seed: int) -> dict[str, float]:
    """Each prior's directed F1 on one observational sample."""
    network = random_network(25, name, random_state=seed) if name in ("discrete", "gaussian") else name  # type: ignore[arg-type]
    study = simulate(network, n_observational=1, n_interventional=0, n_rows=n_rows, random_state=seed)
    models = {prior: TabuEnsemble(threshold=0.85, prior=prior, random_state=seed, **QUIET) for prior in UNINFORMATIVE}
    for kind, (label, confidence) in product(("good", "random"), (("paper", 0.5), ("auto", "auto"))):
        graph = simulated_graph(study.truth, seed, kind == "good")
        models[f"{kind}, {label}"] = Kg2Causal(graph, confidence=confidence, random_state=seed, **QUIET)
    data = study.data[study.variables]
    return {label: evaluate(model.fit(data), study.truth)["directed_f1"] for label, model in models.items()}


def verdict(scores: pd.DataFrame) -> str:
    mean = scores.mean()
    paper, auto = (mean[f"good, {label}"] - mean["uniform"] for label in ("paper", "auto"))
    best = mean[UNINFORMATIVE].idxmax()
    return (
        f"with a good graph, auto gains {auto:.3f} and the paper's prior {paper:.3f} ({auto / paper:.2f} times); "
        f"with a random one, auto is {mean['random, auto'] - mean[best]:+.3f} from the best uninformative prior, {best}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="samples of each network at each size")
    parser.add_argument("--out", type=Path, help="a CSV file for every sample's scores")
    args = parser.parse_args()
    cases = [(group, name) for group, names in NETWORKS.items() for name in names]
    trials = product(cases, ROWS, range(FIRST_SEED, FIRST_SEED + args.seeds))
    results = {(group, name, rows, seed): trial(name, rows, seed) for (group, name), rows, seed in trials}
    scores = pd.DataFrame.from_dict(results, orient="index").rename_axis(["group", "network", "rows", "seed"])
    if args.out:
        scores.to_csv(args.out)
    print(scores.groupby(["group", "network", "rows"], sort=False).mean().round(2).to_string())
    print(scores.groupby("group").mean().round(3).to_string())
    for group in NETWORKS:
        print(f"{group}: {verdict(scores.loc[group])}")
    print(f"all: {verdict(scores)}")


if __name__ == "__main__":
    main()

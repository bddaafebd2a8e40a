"""With few rows, a knowledge graph that is only half right still improves the network."""

import numpy as np

from lv_pgmpy import Kg2Causal, KnowledgeGraph, TabuEnsemble
from lv_pgmpy.datasets import simulate
from lv_pgmpy.metrics import evaluate

study = simulate("alarm", n_observational=1, n_interventional=0, n_rows=200, random_state=0)
data = study.data[study.variables]

# A stand-in for KnowledgeGraph.read("signor.tsv"): 28 true arcs, and as many random ones.
random = np.random.default_rng(0)
true_arcs = random.permutation(sorted(study.truth.edges))[:28].tolist()
random_arcs = [random.choice(study.variables, 2, replace=False).tolist() for _ in range(28)]
graph = KnowledgeGraph.from_edges(true_arcs + random_arcs)

plain = TabuEnsemble(threshold=0.85, random_state=0).fit(data)
informed = Kg2Causal(graph, random_state=0).fit(data)

print(f"Directed F1 without the graph: {evaluate(plain, study.truth)['directed_f1']:.2f}")
print(f"Directed F1 with it: {evaluate(informed, study.truth)['directed_f1']:.2f}")
print(informed.trust_)
print(informed.edges_.query("kept")["knowledge"].value_counts())

"""Swap pgmpy's HillClimbSearch for TabuSearch. The rest of a pgmpy script stays as it is."""

from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination

from lv_pgmpy import TabuSearch
from lv_pgmpy.datasets import simulate

study = simulate("asia", n_observational=1, n_interventional=0, n_rows=5000, random_state=0)
data = study.data[study.variables]

for search in (HillClimbSearch(scoring_method="bdeu", return_type="dag", show_progress=False), TabuSearch()):
    search.fit(data)
    print(type(search).__name__, "is", search.score(true_graph=study.truth, metric="SHD"), "edits from the truth")

network = search.to_bayesian_network()
print(VariableElimination(network).query(["lung"], evidence={"smoke": "yes", "xray": "yes"}))

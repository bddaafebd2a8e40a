"""The best DAG that a tabu search finds."""

from typing import Any, ClassVar

from pgmpy.structure_score import BaseStructureScore

from lv_pgmpy.consensus import Evidence
from lv_pgmpy.engine.landscape import Landscape, Plan, Start
from lv_pgmpy.engine.restarts import run_starts, seeds
from lv_pgmpy.engine.rules import Rules
from lv_pgmpy.engine.runner import Runner
from lv_pgmpy.estimators.score_based import ScoreBasedEstimator
from lv_pgmpy.parameters import COUNT
from lv_pgmpy.priors import Prior
from lv_pgmpy.study import Study, VariableTypes


class TabuSearch(ScoreBasedEstimator):
    """Find the DAG with the best score. It stands in for pgmpy's `HillClimbSearch`.

    Each step adds, deletes or reverses the arc that gains most, downhill too, without returning to a recent graph.

    Parameters
    ----------
    n_starts : int
        How many searches to run. The first starts from the empty graph, the others from random sparse DAGs.
    scoring_method : None, str or pgmpy structure score
        None is BDeu if every variable is discrete, and BGe otherwise. "bdeu", "bge", "bic-g" and this package's score
        objects run compiled. Any other pgmpy score, by name or instance, runs in Python through the same search.
        A score given by name sees measurements standardised.
    equivalent_sample_size : float
        BDeu's weight of the prior on each table, in rows.
    prior : None, "uniform", "marginal", "vsp", "auto" or EdgePrior
        The prior over graphs. "auto" is uniform up to 50 variables, and sparser beyond.
    tabu_length : int
        How many graphs a search remembers, and how many moves it makes without a new best. 0 is hill climbing.
    refine : bool
        After the tabu search, force each arc round in turn and climb again, while that finds better graphs.
    max_indegree : int or None
        The most parents that a node may have.
    expert_knowledge : pgmpy ExpertKnowledge
        Forbidden and required arcs, tiers and search space.
    variable_types : None, "discrete", "continuous" or mapping of column to one of those or "ignore"
        Overrides how columns are read.
    return_type : "dag" or "pdag"
        "pdag" leaves undirected the arcs whose direction the data, targets and prior cannot tell.
    n_jobs : int or None
        How many threads to use; -1 is every core. The result does not depend on it.
    random_state : int, numpy generator or None
        Seeds the starts, the order in which ties are broken, and imputation.
    show_progress : bool
        Show a progress bar once a fit has taken half a second.

    Attributes
    ----------
    best_score_ : float
        The graph's score, prior included. See `CausalEstimator` for the other attributes.

    Examples
    --------
    >>> import pandas as pd
    >>> seen = pd.DataFrame({"a": [0, 1] * 20, "b": [0, 1] * 20})
    >>> forced = pd.DataFrame({"a": [0, 1] * 20, "b": [1, 1] * 20})
    >>> list(TabuSearch().fit({"seen": seen, "forced": forced}, targets={"forced": "b"}).causal_graph_.edges)
    [('a', 'b')]
    """

    _parameter_rules: ClassVar = {"n_starts": COUNT}

    def __init__(
        self,
        n_starts: int = 1,
        *,
        scoring_method: str | BaseStructureScore | None = None,
        equivalent_sample_size: float = 1,
        prior: Prior = "auto",
        tabu_length: int = 50,
        refine: bool = True,
        max_indegree: int | None = None,
        expert_knowledge: Any = None,
        variable_types: VariableTypes = None,
        return_type: str = "dag",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        show_progress: bool = True,
    ) -> None:
        self.n_starts = n_starts
        self.scoring_method = scoring_method
        self.equivalent_sample_size = equivalent_sample_size
        self.prior = prior
        self.tabu_length = tabu_length
        self.refine = refine
        self.max_indegree = max_indegree
        self.expert_knowledge = expert_knowledge
        self.variable_types = variable_types
        self.return_type = return_type
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.show_progress = show_progress

    def learn(self, study: Study, rules: Rules, seed: int, runner: Runner) -> Evidence:
        scorer = self.scorer_factory(study)(study)
        starts = [Start(s, random=i > 0) for i, s in enumerate(seeds(seed, self.n_starts))]
        landscape = Landscape(scorer, rules, self.tabu_length, self.n_starts)
        found = run_starts(landscape, starts, Plan(patience=1 if self.refine else 0), runner)
        dag, tied = landscape.by_arc(found.best > 0), landscape.by_arc(found.best == 1)
        frequencies = (dag & ~tied) + (tied | tied.T) / 2
        return Evidence(frequencies, dag, details={"score": float(found.scores.max())})

    @property
    def best_score_(self) -> float:
        return self._fitted.evidence.details["score"]

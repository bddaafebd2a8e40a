from copy import deepcopy
from itertools import permutations

import numpy as np
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from pgmpy.causal_discovery import ExpertKnowledge

from lv_pgmpy.adapters import from_background_knowledge, from_causallearn, to_background_knowledge

# Some are prefixes of others, or would match others as patterns.
NAMES = ["x1", "x10", "x.", "CD4+", 7]
PAIRS = list(permutations(NAMES, 2))


def banned_by_pgmpy(knowledge):
    knowledge = deepcopy(knowledge)
    if knowledge.search_space:
        knowledge.limit_search_space(NAMES)
    knowledge._orient_temporal_forbidden_edges(None, only_edges=False)
    return knowledge.forbidden_edges


def banned_by_causal_learn(background):
    return {(u, v) for u, v in PAIRS if background.is_forbidden(GraphNode(str(u)), GraphNode(str(v)))}


@pytest.mark.parametrize("seed", range(12))
def test_both_libraries_ban_the_same_arcs(seed):
    rng = np.random.default_rng(seed)
    rules = {
        "forbidden_edges": [pair for pair in PAIRS if rng.random() < 0.1],
        "search_space": [pair for pair in PAIRS if rng.random() < 0.7] if seed % 2 else None,
        "temporal_order": [None, [NAMES[:2], [], NAMES[2:]], [NAMES[3:], NAMES[:1]]][seed % 3],
    }
    banned = banned_by_pgmpy(ExpertKnowledge(**rules))
    knowledge = ExpertKnowledge(required_edges=[pair for pair in PAIRS if pair not in banned][:1], **rules)
    before = deepcopy(vars(knowledge))
    background = to_background_knowledge(knowledge, NAMES)
    back = from_background_knowledge(background, NAMES)
    assert banned_by_causal_learn(background) == banned_by_pgmpy(back) == banned
    assert back.required_edges == knowledge.required_edges
    assert back.temporal_order == ([NAMES[:2], NAMES[2:]] if seed % 3 == 1 else [[]])
    assert vars(knowledge) == before


def test_patterns_and_bans_within_a_tier_become_arcs():
    background = BackgroundKnowledge().add_required_by_pattern("CD", "x1").forbid_within_tier(0)
    background.add_node_to_tier(GraphNode("7"), 0).add_node_to_tier(GraphNode("x."), 0)
    knowledge = from_background_knowledge(background, NAMES)
    assert knowledge.required_edges == {("CD4+", "x1"), ("CD4+", "x10")}
    assert knowledge.forbidden_edges == {(7, "x."), ("x.", 7)}


@pytest.mark.parametrize(
    "rules",
    [
        {"forbidden_edges": [("a", "b")]},
        {"required_edges": [("b", "a")]},
        {"temporal_order": [["b"], ["a"]]},
        {"search_space": [("b", "a")]},
    ],
)
def test_causal_learns_pc_obeys(rules):
    matrix = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=1)
    background = to_background_knowledge(ExpertKnowledge(**rules), ["a", "b"], node_names=["X1", "X2"])
    result = pc(matrix, background_knowledge=background, show_progress=False)
    assert list(from_causallearn(result, ["a", "b"]).edges) == [("b", "a")]


def test_mistakes_are_explained():
    with pytest.raises(ValueError, match=r"nearest names are 'CD4\+'"):
        to_background_knowledge(ExpertKnowledge(forbidden_edges=[("CD4", 7)]), NAMES)
    with pytest.raises(ValueError, match="required, but"):
        to_background_knowledge(ExpertKnowledge(required_edges=[(7, "x1")], temporal_order=[["x1"], [7]]), NAMES)
    with pytest.raises(ValueError, match="give node_names"):
        from_background_knowledge(BackgroundKnowledge().add_node_to_tier(GraphNode("X1"), 0), ["a"])

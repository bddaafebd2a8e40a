"""Where a network's boxes and arrows go, in points. Graphviz's library, inside pygraphviz, arranges the layers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

import networkx as nx
import numpy as np
import pygraphviz

Arc = tuple[Hashable, Hashable]

BOX_HEIGHT = 24.0
_GAP = 10.0
_INCH = 72
_PAGE_SHAPE = 1.25


@dataclass(frozen=True)
class Layout:
    """Each box's centre and, for each arc, the control points of its cubic curves followed by its arrow's tip."""

    centres: dict[Hashable, np.ndarray]
    routes: dict[Arc, np.ndarray]
    width: float
    height: float


def arrange(widths: Mapping[Hashable, float], arcs: Sequence[Arc], least_width: float) -> Layout:
    """Causes above their effects or, where that fills a page better, to their left. Lone boxes go in rows below."""
    linked = {name for arc in arcs for name in arc}
    layered = Layout({}, {}, 0, 0)
    if arcs:
        boxes = {name: width for name, width in widths.items() if name in linked}
        options = [_layers(boxes, arcs, "TB")]
        if options[0].width > 800 and options[0].width > _PAGE_SHAPE * options[0].height:
            options.append(_layers(boxes, arcs, "LR"))
        layered = min(options, key=lambda option: max(option.width, _PAGE_SHAPE * option.height))
    lone = {name: width for name, width in widths.items() if name not in linked}
    width = max(layered.width, least_width, (sum(lone.values()) * 2 * BOX_HEIGHT) ** 0.5)
    rows: list[list[Hashable]] = []
    for name in lone:
        if not rows or sum(lone[other] + _GAP for other in rows[-1]) + lone[name] > width:
            rows.append([])
        rows[-1].append(name)
    below = len(rows) * (BOX_HEIGHT + _GAP) + _GAP * bool(rows and arcs)
    shift = np.array([(width - layered.width) / 2, below])
    centres = {name: centre + shift for name, centre in layered.centres.items()}
    for level, row in enumerate(reversed(rows)):
        ends = np.cumsum([lone[name] + _GAP for name in row])
        for name, end in zip(row, ends + (width - ends[-1] - _GAP) / 2, strict=True):
            centres[name] = np.array([end - lone[name] / 2, level * (BOX_HEIGHT + _GAP) + BOX_HEIGHT / 2])
    return Layout(centres, {arc: route + shift for arc, route in layered.routes.items()}, width, layered.height + below)


def excerpt(names: Sequence[Hashable], arcs: Sequence[Arc], first: Sequence[Hashable], most: int) -> set[Hashable]:
    """Up to `most` names that hang together: those of `first`, and then ever more distant neighbours of theirs."""
    graph = nx.empty_graph(names)
    graph.add_edges_from(arcs)
    ranked = sorted(names, key=lambda name: -graph.degree[name])
    rank, chosen = {name: at for at, name in enumerate(ranked)}, set[Hashable]()
    # Half of the room is kept for neighbours, without which the first names would show no arcs.
    for seeds in [sorted(rank[name] for name in first)[: max(1, most // 2)], *([at] for at in range(len(ranked)))]:
        queue = [(0, at) for at in seeds]
        while queue and len(chosen) < most:
            distance, at = heappop(queue)
            if ranked[at] not in chosen:
                chosen.add(ranked[at])
                for neighbour in graph[ranked[at]]:
                    heappush(queue, (distance + 1, rank[neighbour]))
    return chosen


def _layers(widths: Mapping[Hashable, float], arcs: Sequence[Arc], direction: str) -> Layout:
    # A large network has long, flat arcs, which need room between the layers, and widen each layer that they cross.
    between, within = (float(np.interp(len(arcs), [30, 150], inches)) for inches in ([0.5, 0.8], [0.16, 0.06]))
    graph = pygraphviz.AGraph(directed=True, rankdir=direction, nodesep=within, ranksep=between)
    if nx.number_connected_components(nx.Graph(arcs)) > 4:
        # Side by side, many parts would make a long strip.
        graph.graph_attr.update(pack=14)
    if len(arcs) > 150:
        # Untangling a dense network fully is slow, and gains little.
        graph.graph_attr.update(nslimit=2, nslimit1=10, mclimit=0.3)
    # Graphviz gets numbers and sizes only, so it never parses a name or looks for a font.
    ids = {name: str(at) for at, name in enumerate(widths)}
    graph.node_attr.update(shape="box", fixedsize="true", label="", height=BOX_HEIGHT / _INCH)
    for name, width in widths.items():
        graph.add_node(ids[name], width=width / _INCH)
    graph.add_edges_from((ids[u], ids[v]) for u, v in arcs)
    graph.layout("dot")
    left, bottom, right, top = _points(graph.graph_attr["bb"]).ravel()
    centres = {name: _points(graph.get_node(ids[name]).attr["pos"])[0] - (left, bottom) for name in widths}
    routes = {}
    for u, v in arcs:
        if route := graph.get_edge(ids[u], ids[v]).attr.get("pos"):
            routes[u, v] = np.roll(_points(route.removeprefix("e,")), -1, axis=0) - (left, bottom)
        else:
            # Graphviz gives up on a few routes in a dense network.
            routes[u, v] = np.linspace(centres[u], centres[v], 6)[:5]
    graph.close()
    return Layout(centres, routes, right - left, top - bottom)


def _points(text: str) -> np.ndarray:
    return np.array(text.replace(",", " ").split(), dtype=float).reshape(-1, 2)

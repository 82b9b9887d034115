"""Where to draw a route graph's names: one to a cell of a grid, so that none overlap and most legs are short."""

import math
from collections.abc import Hashable

import networkx as nx
import numpy as np

COLUMNS = 7
_ROW_HEIGHT = 0.75  # of a column's width
_SWEEPS = 120


def grid_layout(graph: nx.Graph) -> dict[Hashable, tuple[int, int]]:
    """Each node's (column, row). A plain chain of legs winds down the page in order; the result never varies."""
    simple = nx.Graph(graph)
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    nodes = list(nx.dfs_preorder_nodes(simple))
    rows, columns = np.divmod(np.arange(math.ceil(len(nodes) * 1.4 / COLUMNS) * COLUMNS), COLUMNS)
    columns = np.where(rows % 2, COLUMNS - 1 - columns, columns)

    # Nodes past len(nodes) stand for the empty cells.
    joined = np.zeros((len(rows), len(rows)))
    joined[: len(nodes), : len(nodes)] = nx.to_numpy_array(simple, nodes, weight=None)
    across, down = abs(columns[:, None] - columns), abs(rows[:, None] - rows)
    # Neighbouring cells cost nothing. A leg that passes straight through another cell costs extra.
    cost = np.maximum(np.hypot(across, down * _ROW_HEIGHT) - 1, 0) ** 1.3 + (np.gcd(across, down) > 1)

    cells = _anneal(joined, cost, len(nodes))[: len(nodes)]
    used_rows = np.unique(rows[cells], return_inverse=True)[1]
    return {node: (int(columns[cell]), int(row)) for node, cell, row in zip(nodes, cells, used_rows, strict=True)}


def _anneal(joined: np.ndarray, cost: np.ndarray, movable: int) -> np.ndarray:
    """The cheapest cell of each node that swapping pairs finds, starting from node i in cell i."""
    random = np.random.default_rng(0)
    cells = np.arange(len(joined))
    best, lowest = cells.copy(), (joined * cost).sum()
    pull = joined @ cost  # [node, cell]: what the node's legs would cost from that cell
    everyone = np.arange(len(joined))
    for temperature in np.geomspace(1.5, 0.03, _SWEEPS if lowest else 0):
        for node in range(movable):
            here = cells[node]
            change = pull[node, cells] - pull[node, here] + pull[:, here] - pull[everyone, cells]
            change += 2 * joined[node] * cost[here, cells]
            other = int(np.argmin(change - temperature * random.gumbel(size=len(cells))))
            moved = joined[node] - joined[other]
            pull[moved != 0] += np.outer(moved[moved != 0], cost[cells[other]] - cost[here])
            cells[[node, other]] = cells[[other, node]]
        if (total := pull[everyone, cells].sum()) < lowest:
            best, lowest = cells.copy(), total
    return best

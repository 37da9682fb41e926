import subprocess
import sys
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from causalnb.plots.layout import layers


def edges_of(text):
    rows = [(word[0], word[2], word[1] == ">") for word in text.split()]
    return pd.DataFrame(rows, columns=["source", "target", "directed"])


def crossings(routes):
    steps = [sorted(step, key=lambda at: at[1]) for route in routes for step in pairwise(route)]
    return sum(
        a[1] == c[1] and (a[0] - c[0]) * (b[0] - d[0]) < 0
        for (a, b), (c, d) in combinations(steps, 2)
    )


@pytest.mark.parametrize("seed", range(10))
def test_causes_come_first_and_nothing_overlaps(seed):
    random = np.random.default_rng(seed)
    nodes = list(random.permutation(12))
    rows = [
        (a, b, random.random() < 0.6) for a, b in combinations(nodes, 2) if random.random() < 0.2
    ]
    places, routes = layers(nodes, pd.DataFrame(rows, columns=["source", "target", "directed"]), 4)
    for (source, target, directed), route in zip(rows, routes, strict=True):
        assert np.array_equal(route[[0, -1]], [places[source], places[target]])
        assert set(np.diff(route[:, 1])) in ([{1}] if directed else [{1}, {-1}])
        for bend in route[1:-1]:
            assert all(at[1] != bend[1] or abs(at[0] - bend[0]) > 0.6 for at in places.values())
    for a, b in combinations(places.values(), 2):
        assert a[1] != b[1] or abs(a[0] - b[0]) > 0.999
    assert np.unique([at[1] for at in places.values()], return_counts=True)[1].max() <= 4


def test_a_graph_that_needs_no_crossing_has_none():
    edges = edges_of("a>z b>y c>x a>y z>k x>j y>k c>j x-w")
    assert crossings(layers(list("abcxyzjkw"), edges).routes) == 0


def test_a_cycle_has_one_arrow_back_and_lone_nodes_come_last():
    places, _ = layers(list("dabc"), edges_of("a>b b>c c>a"))
    assert [places[node][1] for node in "abcd"] == [0, 1, 2, 3]


def test_graphs_without_edges():
    assert layers([], edges_of("")) == ({}, [])
    assert [list(at) for at in layers(["a", "b"], edges_of("")).places.values()] == [
        [-0.5, 0],
        [0.5, 0],
    ]


def test_the_layout_does_not_load_matplotlib():
    code = "import sys, causalnb.plots.layout; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

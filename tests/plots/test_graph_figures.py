from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyBboxPatch

import causalnb as cn
from causalnb.plots.diagram import edge_looks, layered_figure
from causalnb.results.edges import edge_table


@pytest.fixture(scope="module")
def graph():
    return cn.block_graph(cn.datasets.cohort(200).blocks, knowledge="roots: food, activity")


def test_causes_stand_above_and_each_edge_shows_its_ground_and_strength(graph):
    [axes] = graph.plot().axes
    height = {text.get_text(): text.get_position()[1] for text in axes.texts}
    arrows = graph.edges.query("directed")
    assert all(height[arrow.source] > height[arrow.target] for arrow in arrows.itertuples())
    assert {f"{size:.2f}" for size in graph.edges["strength"]} <= set(height)
    colours = {
        (ground, line.get_color())
        for ground, line in zip(graph.edges["ground"], axes.lines, strict=True)
    }
    assert len(colours) == len({colour for _, colour in colours}) == graph.edges["ground"].nunique()
    assert "direction from the stated design" in [t.get_text() for t in axes.get_legend().texts]


def test_a_link_that_another_block_mostly_explains_is_marked():
    a, b, c = np.random.default_rng(0).normal(size=(3, 3000))
    chain = {"a": a, "b": a + b, "c": 0.4 * a + (a + b) + c}
    edges = cn.block_graph({k: pd.DataFrame({k: v}) for k, v in chain.items()}).edges
    looks, legend = edge_looks(edges)
    [dots] = [entry for entry in legend if entry["label"] == "possibly indirect"]
    dashes = {
        frozenset(ends): look["linestyle"]
        for *ends, look in zip(edges["source"], edges["target"], looks, strict=True)
    }
    assert dots["linestyle"] == dashes[frozenset("ac")] != dashes[frozenset("bc")]


@pytest.mark.parametrize("share", [0, 0.15, 0.6])
def test_names_fit_their_boxes_and_no_edge_runs_through_one(share):
    nodes = ["WWWWW MMMMM", "$x$ and $", "faecal_metabolites_by_NMR", "é" * 80, *"abcdefgh"]
    random = np.random.default_rng(1)
    rows = [
        {"source": a, "target": b, "directed": random.random() < 0.5, "strength": random.random()}
        for a, b in combinations(nodes, 2)
        if random.random() < share
    ]
    figure = layered_figure(nodes, edge_table(rows))
    figure.draw_without_rendering()
    [axes] = figure.axes
    boxes = [p.get_window_extent() for p in axes.patches if isinstance(p, FancyBboxPatch)]
    assert len(boxes) == len(nodes)
    for box, name in zip(boxes, axes.texts, strict=False):
        assert box.count_contains(name.get_window_extent().corners()) == 4
        assert figure.bbox.count_contains(box.corners()) == 4
        for line in axes.lines:
            assert not box.padded(-1).count_contains(axes.transData.transform(line.get_xydata()))

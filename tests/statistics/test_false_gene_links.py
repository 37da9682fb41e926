"""What only looks like a link between genes is none, and a true link is still found."""

from unittest import mock

import numpy as np
import pytest
import studies

import causalnb as cn

SIZES = [(100, (10, 20), 2), (300, (5, 10), 1)]  # rows, widths, strength
LINKS = 3


def pairs(rng, n, widths, link):
    """Two sets of genes, in which each of the first few drives its like in the other."""
    x, y = (rng.normal(size=(n, width)) for width in widths)
    y[:, :LINKS] += link * x[:, :LINKS]
    return x, y


def depth(rng, n, widths, strength, link):
    """All genes share one total, and some are abundant."""
    reads = rng.choice([2000, 30_000]) * np.exp(0.5 * strength * rng.normal(size=(n, 1)))
    levels = np.hstack(pairs(rng, n, [4 * width for width in widths], link))
    shares = np.exp(rng.normal(0, 1.5, levels.shape[1]) + levels)
    counts = rng.poisson(shares / shares.sum(1, keepdims=True) * reads)
    return *np.hsplit(counts, [4 * widths[0]]), {}


STUDIES = [
    depth if study is studies.depth else study
    for study in studies.STUDIES
    if study is not studies.sorted_by_group
]


def edges(study, size, link, seed):
    """How many edges are true and how many false."""
    with mock.patch.object(studies, "pair", pairs):
        x, y, more = study(np.random.default_rng([seed, size[0]]), *size, link)
    found = cn.gene_network(np.hstack([x, y]), **more).edges[["source", "target"]].to_numpy(int)
    true = (np.ptp(found, axis=1) == x.shape[1]) & (found.min(axis=1) < LINKS * bool(link))
    return true.sum(), (~true).sum()


@pytest.mark.parametrize("runs", [5, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("study", STUDIES)
def test_at_most_one_run_in_ten_has_a_false_link(study, runs):
    false = [edges(study, size, 0, seed)[1] > 0 for size in SIZES for seed in range(runs)]
    assert np.mean(false) <= 0.1


@pytest.mark.parametrize("study", STUDIES)
def test_true_links_are_still_found(study):
    found = [edges(study, size, 1, seed)[0] / LINKS for size in SIZES for seed in range(2)]
    assert np.mean(found) >= (0.65 if study in (depth, studies.drift) else 1)


def test_a_time_series_with_gaps_keeps_its_links_and_its_activities():
    rng = np.random.default_rng(0)
    table = np.hstack(pairs(rng, 300, (6, 6), 1)).cumsum(axis=0)
    graph = cn.gene_network(np.where(rng.random(table.shape) < 0.03, np.nan, table))
    assert sorted(graph.edges[["source", "target"]].apply(sorted, axis=1)) == [
        [k, k + 6] for k in range(LINKS)
    ]
    assert "what is new in each" in " ".join(graph.notes)
    activities = cn.gene_network(table, prior=[(0, 6)]).activities
    assert np.corrcoef(activities[0], table[:, 6])[0, 1] > 0.99

import gc
import weakref

import numpy as np
import pytest

import causalnb as cn
from causalnb.blocks.graph import analysis
from causalnb.runtime.keeping import frozen, kept


def counted():
    calls = []

    @kept(most=2)
    def total(values, weights):
        calls.append(1)
        return values @ weights

    return total, calls


def test_the_last_used_results_are_kept():
    (total, calls), values = counted(), frozen(np.arange(3.0))
    found = [total(values, np.full(3, k)) for k in (1, 2, 1, 3, 1, 2)]
    assert found == [3, 6, 3, 9, 3, 6]
    assert len(calls) == 4


@pytest.mark.parametrize("shown", [lambda v: v, lambda v: frozen(v.view())], ids=["own", "view"])
def test_nothing_is_kept_about_an_array_that_can_change(shown):
    (total, _), values = counted(), np.arange(3.0)
    given = shown(values)
    total(given, np.ones(3))
    values[0] = 10
    assert total(given, np.ones(3)) == 13


def test_nothing_about_the_blocks_outlives_a_graph(monkeypatch):
    seen, examine = [], analysis.examine

    def watched(link, cleaned):
        pair = examine(link, cleaned)
        for block in pair.sample.blocks:
            seen.extend(map(weakref.ref, (cleaned, block, block.values, block.given.values)))
        return pair

    monkeypatch.setattr(analysis, "examine", watched)
    cn.block_graph(cn.datasets.cohort(60).blocks)
    gc.collect()
    assert seen and not any(each() is not None for each in seen)

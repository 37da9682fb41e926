"""Simulated pairs and graphs. The benchmarks draw them with other seeds than training does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from causalnb.datasets import BlockPair, block_dag, block_pair
from causalnb.datasets.mechanisms import FAMILIES, effect_block, root_block, signal
from causalnb.tables.order import standardise

#: For each row of the tables: its families, its rows, and the range of both widths.
SIMULATED = {family: ((family,), 200, (2, 10)) for family in FAMILIES if family != "skewed"} | {
    "skewed and wide": (("skewed",), 200, (20, 60)),
    "49 rows": (FAMILIES, 49, (2, 10)),
}


def simulated_pairs(name: str, count: int, **how: Any) -> Iterator[tuple[str, BlockPair]]:
    """`count` pairs and their families. Widths and units are drawn alike for both blocks."""
    families, rows, (narrowest, widest) = SIMULATED[name]
    rng = np.random.default_rng([7, list(SIMULATED).index(name)])
    for turn in range(count):
        family, (p, q) = families[turn % len(families)], rng.integers(narrowest, widest + 1, 2)
        yield family, block_pair(family, rows, (p, q), seed=int(rng.integers(2**32)), **how)


def simulated_graph(
    rows: int, seed: int, hidden: bool
) -> tuple[dict[str, pd.DataFrame], set[tuple[str, str]]]:
    """Ten blocks and their true arrows. With `hidden`, the block with most effects is left out."""
    data = block_dag(10 + hidden, rows, family=FAMILIES[seed % len(FAMILIES)], seed=seed)
    blocks, truth = dict(data.blocks), set(data.truth.itertuples(index=False, name=None))
    if hidden:
        del blocks[gone := data.truth["source"].value_counts().sort_index().idxmax()]
        truth |= {(a, d) for a, b in truth for c, d in truth if b == c == gone}
        truth = {arrow for arrow in truth if gone not in arrow}
    return blocks, truth


def with_error(blocks: dict[str, pd.DataFrame], seed: int) -> dict[str, pd.DataFrame]:
    """The blocks as they are measured: in about half, error makes 10 to 50% of the variance."""
    rng, measured = np.random.default_rng([13, seed]), {}
    for name, block in blocks.items():
        numbers, share = block.select_dtypes(float), rng.uniform(0.1, 0.5) * (rng.random() < 0.5)
        error = rng.standard_normal(numbers.shape) * numbers.std().to_numpy()
        measured[name] = block.assign(**numbers + error * np.sqrt(share / (1 - share)))
    return measured


def rooted_triple(seed: int) -> tuple[dict[str, np.ndarray], bool]:
    """A root and its effects a and b, and whether a carries the effect to b.

    Half of the time the root also acts on b directly, and each block may be measured with error.
    A third of the blocks also have many columns that take no part.
    """
    rng = np.random.default_rng([11, seed])
    rows, family = (
        int(np.exp(rng.uniform(np.log(49), np.log(600)))),
        FAMILIES[rng.choice([0, 0, 1, 2, 4])],
    )
    widths = np.exp(rng.uniform(0, np.log([8, 30, 30]))).astype(int)
    root = root_block(rng, rows, widths[0], family)
    root = (root > 0) * 1.0 if rng.random() < 0.5 else root

    def effect(cause: np.ndarray, width: int) -> np.ndarray:
        return effect_block(
            rng, [cause], width, family, rng.uniform(0.25, 0.75), rng.random() < 0.4
        )

    carries = rng.random() < 0.85
    source = effect(root, widths[1])
    a, b = source if carries else effect(source, widths[1]), effect(source, widths[2])
    b = b + rng.uniform(0, 0.7) * (rng.random() < 0.5) * signal(rng, root, widths[2], family)
    a, b = (
        standardise(block)
        + rng.uniform(0, 1) * (rng.random() < 0.5) * rng.standard_normal(block.shape)
        for block in (a, b)
    )
    a, b = (
        np.hstack([block, root_block(rng, rows, rng.integers(10, 150), family)])
        if rng.random() < 1 / 3
        else block
        for block in (a, b)
    )
    return {"root": root, "a": a, "b": b}, carries

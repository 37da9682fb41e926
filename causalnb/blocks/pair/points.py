"""What the figure of a pair shows: one number or one category for each block."""

import numpy as np
import pandas as pd

from causalnb.blocks.columns import Links, most_relevant
from causalnb.blocks.sample import Sample, ScaledBlock
from causalnb.plots.labels import shortened
from causalnb.tables.order import standardise


def summaries(
    sample: Sample, strongest: Links, rows: np.ndarray
) -> tuple[pd.DataFrame, tuple[str, str]]:
    """Each block's most relevant columns, summed so as to follow the other's; and their names.

    Few columns and no fitting of weights keep a picture of chance from looking like a link.
    """
    most = max(1, min(10, sample.n // 15))
    chosen = [most_relevant(relevance, most) for relevance in strongest.relevance]
    x, y = (side.values[rows[:, None], at] for side, at in zip(sample.blocks, chosen, strict=True))
    left, _, right = np.linalg.svd(x.T @ y, full_matrices=False)
    (across, x_holds), (up, y_holds) = (
        _summary(side, rows, at, weights)
        for side, at, weights in zip(sample.blocks, chosen, (left[:, 0], right[0]), strict=True)
    )
    return pd.DataFrame({"x": across, "y": up}, copy=False), (x_holds, y_holds)


def _summary(
    side: ScaledBlock, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray
) -> tuple[pd.Categorical | np.ndarray, str]:
    """A category that makes up most of the sum stands for it, and a lone column is as measured."""
    block = side.given
    sources, leading = block.sources[chosen], np.argmax(np.abs(weights).round(10))
    column = block.as_given(chosen[leading], rows)
    name, count = shortened(sources[leading], 32), len(set(sources))
    share = sum(
        w * w for w, source in zip(weights, sources, strict=True) if source == sources[leading]
    )
    if isinstance(column, pd.Categorical) and share > 0.5:
        return column, name
    values = side.values[rows[:, None], chosen] @ weights * np.sign(weights[leading])
    adjusted = "adjusted " * (side.design is not None)
    if count > 1:
        name = f"{adjusted}summary of {count} columns, led by {name}"
    elif np.abs(side.values[:, chosen] - standardise(block.values[:, chosen])).max() < 1e-6:
        return column, name
    else:
        name = f"{name}, {'adjusted' if adjusted else 'on a log scale'} and standardised"
    return standardise(values[:, None])[:, 0], name

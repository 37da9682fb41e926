"""What an effect is an effect of, and on, in the user's own terms."""

import numpy as np
import pandas as pd

from causalnb.mediators.sample import Sample
from causalnb.tables.encode import Block, encode


def _levels(block: Block, frame: pd.DataFrame) -> tuple[str, str]:
    """The two levels of a block's one column, the first one first."""
    column = frame.loc[:, [label == block.sources[0] for label in frame.columns]].iloc[:, 0]
    codes = encode(column.to_frame(), block.name).values[:, 0]
    low, high = (column.iloc[pick(codes)] for pick in (np.nanargmin, np.nanargmax))
    return tuple(f"{x:g}" if isinstance(x, float) else str(x) for x in (low, high))  # type: ignore[return-value]


def contrast_of(block: Block, frame: pd.DataFrame, sample: Sample) -> str:
    """The change in the exposure that effects are for."""
    if block.name in set(sample.scores["block"]):
        return f"per standard deviation of the {block.name} score"
    if len(block.columns) > 1 or sample.design.two_levels is None:
        return f"per unit of {block.name}"
    low, high = _levels(block, frame)
    return f"for {block.name} {high} against {low}"


def scale_of(block: Block, frame: pd.DataFrame, sample: Sample) -> str:
    """What effects are changes in."""
    if block.name in set(sample.scores["block"]):
        return f"the {block.name} score"
    if len(block.columns) > 1 or not sample.design.two_classes:
        return block.name
    return f"the risk of {block.name} = {_levels(block, frame)[1]}"

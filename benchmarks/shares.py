"""Weighted shares with intervals, for pairs that come in groups from one source."""

import numpy as np
import pandas as pd


def share(table: pd.DataFrame, column: str) -> str:
    """The weighted mean of a column, and Wilson's 95% interval with a source as one observation."""
    weights = table["weight"].to_numpy(float)
    if not weights.sum():
        return ""
    mean = np.average(table[column].to_numpy(float), weights=weights)
    by_source = table.groupby("source")["weight"].sum()
    size, z = by_source.sum() ** 2 / (by_source**2).sum(), 1.96
    half = z * np.sqrt(mean * (1 - mean) / size + z**2 / (4 * size**2))
    low, high = (
        abs(mean + z**2 / (2 * size) + side * half) / (1 + z**2 / size) for side in (-1, 1)
    )
    return f"{mean:.0%} ({100 * low:.0f}–{100 * high:.0f})"

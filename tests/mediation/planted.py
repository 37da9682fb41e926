"""Simulated studies whose effects are known."""

import numpy as np
import pandas as pd


def study(
    rows=200, width=40, seed=0, moves=(0.8, 0.8, 0.8, 0), acts=(0.6, 0.6, 0, 0.6), direct=0.5
):
    """Correlated mediators. By default m0 and m1 carry 0.96 of a total effect of 1.46."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(rows)
    m = rng.standard_normal((rows, width)) + rng.standard_normal((rows, 1))
    m[:, : len(moves)] += np.outer(x, moves)
    y = direct * x + m[:, : len(acts)] @ acts + rng.standard_normal(rows)
    index = [f"s{k}" for k in range(rows)]
    gut = pd.DataFrame(m, index, [f"m{k}" for k in range(width)])
    return pd.Series(x, index, name="diet"), gut, pd.Series(y, index, name="bmi")


def covers(result, effect, truth):
    return result.effects.loc[effect, "low"] <= truth <= result.effects.loc[effect, "high"]

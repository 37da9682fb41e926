"""The experiments of Sokolovska, Clément and Zucker 2019 that are no option of `direction`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalnb.blocks.published.components import principal_components
from causalnb.blocks.published.votes import vote
from causalnb.errors import import_extra
from causalnb.results.direction import Direction
from causalnb.statistics.bins import discretize

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def binned(block: Any, bins: int = 5, binning: str = "frequency") -> np.ndarray:
    """The bin of each sample in each leading principal component of a complete block."""
    return discretize(principal_components(np.asarray(block, float)), bins, binning)


def miic_votes(x: Any, y: Any, bins: int = 5) -> pd.DataFrame:
    """The shares of MIIC's arrows from components of x to those of y, and back (Fig. 2).

    A row for each of the votes "majority" and "order". It needs pyAgrum.
    """
    x, y = binned(x, bins), binned(y, bins)
    table = pd.DataFrame(np.hstack([x, y])).add_prefix("c")
    learner = import_extra("pyagrum", "tutorials").BNLearner(table.loc[:, table.nunique() > 1])
    learner.useMIIC()
    learner.useNMLCorrection()
    arrows = pd.DataFrame(0, table.columns, table.columns)
    for source, target in learner.learnPDAG().arcs():
        arrows.loc[learner.nameFromId(source), learner.nameFromId(target)] = 1
    across = (arrows - arrows.T).to_numpy()[: x.shape[1], x.shape[1] :]
    shares = {scheme: vote(across, scheme)[:2] for scheme in ("majority", "order")}
    return pd.DataFrame.from_dict(shares, "index", columns=["forward", "backward"])


def plot_votes(results: Mapping[str, Direction]) -> "Figure":
    """The votes of several pairs whose x is the cause, each under its title (Fig. 1)."""
    from causalnb.plots.direction import draw_votes
    from causalnb.plots.style import literal, new_figure

    rows = -(-len(results) // 3)
    figure, panels = new_figure(10, 2.75 * rows, 3, nrows=rows, sharey=True)
    for axes, (title, result) in zip(panels.flat, results.items(), strict=False):
        draw_votes(axes, result.runs, ("true", "reversed"))
        axes.set_title(literal(title), fontsize=10)
    return figure

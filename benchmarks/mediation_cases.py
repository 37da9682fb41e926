"""Measured tables of mediators, with a simulated exposure, effects and outcome planted in them."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from causalnb.statistics.discoveries import q_values

TABLES = (
    *("tcga_brca/mrna", "tcga_brca/protein", "colon_survival/expression", "do_liver/proteins"),
    *("gdsc/expression", "liver_toxicity/expression", "gastric_chr17/expression"),
    *("brem_yeast/expression", "target_aml/expression", "cll_drugs/viability"),
)
COUNTS = ("infant_age/microbiome", "tara/microbiome", "hitchip_atlas/microbiome")
MOST_ROWS, PLANTED = 500, 5


@dataclass(frozen=True)
class Case:
    """A study and its truth."""

    exposure: pd.Series
    mediators: pd.DataFrame
    outcome: pd.Series
    acting: np.ndarray  # the mediators on the scale on which they act
    carriers: set[str]
    indirect: float


@cache
def table(name: str) -> pd.DataFrame:
    """One of the omics tables, without gaps and without columns that hardly vary."""
    path = Path(os.environ["CAUSALNB_DATA"], "omics", f"{name}.csv.gz")
    frame = pd.read_csv(path, index_col=0).select_dtypes("number").dropna(axis=1)[:MOST_ROWS]
    return frame.loc[:, (frame != 0).mean() > 0.2]


def planted(name: str, seed: int, strength: float, both: int = PLANTED, share: float = 0.5) -> Case:
    """`both` columns with both paths, five that are only moved and five that only act.

    The exposure is a coin. A path is `strength` standard errors of a column tested on its own
    against unit noise. In counts, the exposure multiplies taxa and each sample keeps its total.
    """
    rng, frame = np.random.default_rng([seed, *name.encode()]), table(name)
    values, (rows, width) = frame.to_numpy(float), frame.shape
    exposure = rng.permutation(rows) % 2 * 1.0
    common = np.argsort(-np.mean(values != 0, axis=0), kind="stable")[: max(30, width // 3)]
    picked = rng.permutation(common if name in COUNTS else width)[: both + 2 * PLANTED]
    signs, moves, acts = rng.choice([-1, 1], width), np.zeros(width), np.zeros(width)
    moves[picked[: both + PLANTED]] = 2 * strength / np.sqrt(rows)
    acts[np.r_[picked[:both], picked[both + PLANTED :]]] = strength / np.sqrt(rows)
    spread = (_log_ratios(values) if name in COUNTS else values).std(axis=0)
    moves, acts = moves * signs * spread, acts * signs / spread
    if name in COUNTS:
        worlds = [values, values * np.exp(moves)]
        worlds[1] *= (values.sum(axis=1) / worlds[1].sum(axis=1))[:, None]
        values = np.where(exposure[:, None] == 1, worlds[1], worlds[0])
        off, on = (_log_ratios(world, values) for world in worlds)
        acting, indirect = _log_ratios(values), float(np.mean((on - off) @ acts))
    else:
        acting = values = values + np.outer(exposure, moves)
        indirect = float(moves @ acts)
    direct = indirect * (1 - share) / share if both else 0.5
    outcome = direct * exposure + acting @ acts + rng.standard_normal(rows)
    return Case(
        pd.Series(exposure, frame.index, name="exposure"),
        pd.DataFrame(values, frame.index, frame.columns),
        pd.Series(outcome, frame.index, name="outcome"),
        acting,
        set(frame.columns[picked[:both]]),
        indirect,
    )


def _log_ratios(values: np.ndarray, seen: np.ndarray | None = None) -> np.ndarray:
    seen = values if seen is None else seen
    logs = np.log(np.maximum(values, np.where(seen > 0, seen, np.inf).min(axis=0) / 2))
    return logs - logs.mean(axis=1, keepdims=True)


def each_alone(case: Case) -> pd.Series:
    """The baseline's q-values: the larger of a column's two p-values, by Benjamini and Hochberg."""
    x, rows = stats.zscore(case.exposure.to_numpy()), len(case.exposure)
    both = stats.zscore(np.c_[case.acting, case.outcome])
    first = x @ both / rows
    left = stats.zscore(both - np.outer(x, first))
    paths = (first[:-1], rows - 2), (left[:, -1] @ left[:, :-1] / rows, rows - 3)
    p = [2 * stats.t.sf(np.abs(r) * np.sqrt(spare / (1 - r * r)), spare) for r, spare in paths]
    return pd.Series(q_values(np.maximum(*p), len(p[0])), case.mediators.columns)

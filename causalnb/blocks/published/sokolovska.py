"""The method of Sokolovska, Clément and Zucker (2019), Algorithm 1.

Blocks become binned principal components. For two components, the cause is the one whose
distribution depends less on the other's conditional distribution. Pairs of components vote.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from typing import Any

import numpy as np
import pandas as pd

from causalnb.blocks.published.components import stacked_components
from causalnb.blocks.published.mechanisms import ESTIMATORS, STEPS_PER_EPOCH, dependence, estimate
from causalnb.blocks.published.votes import VOTES, vote
from causalnb.kernels import LANES
from causalnb.measures.machines import HIDDEN, check_depth
from causalnb.options import Option
from causalnb.runtime.memory import require_memory
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.stages import fingerprint, stage
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.bins import BINNING, discretize

FOLDS = 10
_WORK_PER_TASK = 1.5e8  # multiplications
_READ_BY_ESTIMATE = ("estimator", "hidden", "epochs")


@dataclass(frozen=True, eq=False)
class Vote:
    """The vote on one pair of blocks, over all runs."""

    score: float  # the vote's mean margin, positive for x -> y
    decided: bool  # not a tie, and the weighted mean gap is beyond epsilon
    strength: float  # mean |D(X|Y) - D(Y|X)|
    stability: float  # share of runs that lean the way of `score`; NaN for a single run
    runs: pd.DataFrame  # run, vote, forward, backward: all four votes of every run


def sokolovska_options(when: dict[str, tuple[Any, ...]]) -> tuple[Option, ...]:
    """The method's options, for an analysis that uses it under `when`."""
    drbm = when | {"estimator": ("drbm",)}
    return (
        Option(
            "bins",
            5,
            "Into how many classes each summary of a block (a principal component) is cut.",
            int,
            low=2,
            high=32,
            when=when,
        ),
        replace(BINNING, when=when),
        Option(
            "components",
            5,
            "How many summaries (principal components) stand for each block, at most.",
            int,
            low=1,
            high=20,
            when=when,
        ),
        Option(
            "estimator",
            "drbm",
            "How the chances of the classes are estimated: by a small neural network (drbm), by "
            "logistic regression, or from plain counts.",
            choices=ESTIMATORS,
            when=when,
        ),
        replace(HIDDEN, high=64, when=drbm),
        Option(
            "epochs",
            25,
            "How many times the neural network goes through the data as it learns.",
            int,
            low=1,
            high=10_000,
            when=drbm,
        ),
        Option(
            "vote",
            "double",
            "How pairs of components are weighed: equally (majority), by rank (order), by "
            "clarity (gap), or by both (double).",
            choices=VOTES,
            when=when,
        ),
        Option(
            "epsilon",
            0.05,
            "The direction stays undecided if the scores of the two directions differ by less "
            "than this, on average.",
            float,
            low=0,
            high=1,
            when=when,
        ),
        Option(
            "runs",
            10,
            "How often the method is repeated, each time on nine tenths of the samples.",
            int,
            low=1,
            high=1000,
            when=when,
        ),
    )


def judge_pairs(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], options: Mapping[str, Any], seed: int
) -> list[Vote]:
    """The verdict on each pair of complete tables. Options left out take their defaults.

    A column of type int8 holds the levels of a category, which are its bins. A verdict does not
    depend on the other pairs, and swapping a pair's tables mirrors it exactly.
    """
    options = {option.name: option.default for option in sokolovska_options({})} | dict(options)
    check_depth(options["hidden"])
    runs, most = options["runs"], options["components"]
    blocks, places = _distinct_blocks(pairs)
    require_memory(
        runs
        * most
        * (sum(map(len, blocks)) + len(pairs) * most * (50 * options["bins"] ** 2 + 600)),
        f"the paper's method on {len(pairs):,} pairs",
        "use fewer runs, components or bins",
    )
    codes = _binned_runs(blocks, runs, most, options["bins"], options["binning"], seed)
    gaps = _gaps(codes, places, {name: options[name] for name in _READ_BY_ESTIMATE}, seed)
    return [_verdict(each, options["vote"], options["epsilon"]) for each in gaps]


def _distinct_blocks(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
) -> tuple[list[np.ndarray], list[tuple[int, int]]]:
    """Each table once, and where each pair finds its two."""
    by_identity = {id(block): block for pair in pairs for block in pair}
    keys = {at: fingerprint(block) if len(pairs) > 1 else at for at, block in by_identity.items()}
    distinct = {keys[at]: block for at, block in by_identity.items()}
    place = {key: position for position, key in enumerate(distinct)}
    return list(distinct.values()), [(place[keys[id(x)]], place[keys[id(y)]]) for x, y in pairs]


def rows_of_run(rows: int, run: int, runs: int, seed: int) -> np.ndarray | slice:
    """Nine of ten random parts of the rows, split anew every ten runs. A lone run takes all."""
    if runs == 1:
        return slice(None)
    parts = np.random.default_rng([seed, run // FOLDS]).permutation(rows) % FOLDS
    return parts != run % FOLDS


def _bin_blocks(
    jobs: list[tuple[int, int]], blocks: list[np.ndarray], settings: tuple
) -> list[np.ndarray]:
    """The bins of some (block, run). Small blocks share each call, whose overhead is their cost."""
    runs, most, bins, binning, seed = settings
    rows = {(len(blocks[block]), run) for block, run in jobs}
    kept = {(count, run): rows_of_run(count, run, runs, seed) for count, run in rows}
    parts = [blocks[block][kept[len(blocks[block]), run]] for block, run in jobs]
    scores: list[np.ndarray] = [np.empty((0, 0))] * len(parts)
    for shape in {part.shape for part in parts}:
        alike = [at for at, part in enumerate(parts) if part.shape == shape]
        stack = np.array([parts[at] for at in alike], float).reshape(len(alike), shape[0], -1)
        for at, found in zip(alike, stacked_components(stack, most), strict=True):
            scores[at] = found.T
    starts = np.cumsum([0, *map(len, scores)])
    places = [np.s_[at : at + len(s), : s.shape[1]] for at, s in zip(starts, scores, strict=False)]
    padded = np.full((starts[-1], max(each.shape[1] for each in scores)), np.nan)
    for place, each in zip(places, scores, strict=True):
        padded[place] = each
    codes = discretize(padded.T, bins, binning).T
    return [
        (part.T if part.dtype == np.int8 else codes[place]).astype(np.int8, order="C")
        for part, place in zip(parts, places, strict=True)
    ]


@stage
def _binned_runs(
    blocks: list[np.ndarray], runs: int, most: int, bins: int, binning: str, seed: int
) -> list[list[np.ndarray]]:
    """Steps 1 and 2: for each block and run, the bins as (component, row)."""
    jobs = [(block, run) for block in range(len(blocks)) for run in range(runs)]
    settings = runs, most, bins, binning, seed
    # Small blocks take less time than handing them to a thread.
    size = max(1, 200_000 // max((block.size for block in blocks), default=1))
    pieces = [jobs[start:stop] for start, stop in spans(len(jobs), size)]
    done = run_tasks(_bin_blocks, pieces, blocks, settings, label="components")
    codes = [each for piece in done for each in piece]
    return [codes[start:stop] for start, stop in spans(len(codes), runs)]


def _count_tables(x: np.ndarray, y: np.ndarray, bins: int) -> np.ndarray:
    """Counts (pair of components, bin of x, bin of y)."""
    check_cancelled()
    offsets = bins * bins * np.arange(len(y))[:, None] + y
    tables = [
        np.bincount((offsets + bins * one.astype(int)).ravel(), None, len(y) * bins**2) for one in x
    ]
    return np.array(tables, int).reshape(-1, bins, bins)


@stage
def _gaps(
    codes: list[list[np.ndarray]],
    places: list[tuple[int, int]],
    options: dict[str, Any],
    seed: int,
) -> list[list[np.ndarray]]:
    """Step 3: D(X|Y) - D(Y|X) for each pair and run, as (component of x, component of y)."""
    if not places:
        return []
    bins = 1 + max(int(each.max(initial=0)) for block in codes for each in block)
    cases = [
        (run, *both)
        for x, y in places
        for run, both in enumerate(zip(codes[x], codes[y], strict=True))
    ]
    stacks = [_count_tables(x, y, bins) for _, x, y in cases]
    sizes = [len(stack) for stack in stacks]
    tables, runs = np.concatenate(stacks), np.repeat([run for run, _, _ in cases], sizes)
    found = _dependences(np.concatenate([tables, tables.mT]), np.r_[runs, runs], options, seed)
    # Equal dependences, summed in another order, must be a tie.
    gaps = (found[len(tables) :] - found[: len(tables)]).round(12)
    parts = np.split(gaps, np.cumsum(sizes)[:-1])
    shaped = [part.reshape(len(x), len(y)) for part, (_, x, y) in zip(parts, cases, strict=True)]
    return [shaped[start:stop] for start, stop in spans(len(shaped), len(codes[0]))]


def _dependences(
    tables: np.ndarray, runs: np.ndarray, options: dict[str, Any], seed: int
) -> np.ndarray:
    """dCor(P(X), P(Y|X)) of each table. Tables lose their empty bins, and train by shape."""
    used_x, used_y = tables.sum(axis=2) > 0, tables.sum(axis=1) > 0
    by_shape = defaultdict(list)
    for position, shape in enumerate(
        zip(used_x.sum(1).tolist(), used_y.sum(1).tolist(), strict=True)
    ):
        by_shape[shape].append(position)
    batches, members = [], []
    for shape, positions in by_shape.items():
        for start, stop in spans(len(positions), _batch_size(shape, options)):
            members.append(chosen := np.array(positions[start:stop]))
            cells = used_x[chosen, :, None] & used_y[chosen, None]
            batches.append((tables[chosen][cells].reshape(-1, *shape), runs[chosen]))
    found = np.zeros(len(tables))
    done = run_tasks(_batch_dependences, batches, options, seed, label="machines")
    for chosen, values in zip(members, done, strict=True):
        found[chosen] = values
    return found


def _batch_size(shape: tuple[int, int], options: Mapping[str, Any]) -> int:
    work = shape[0] * shape[1] * sum(shape) * 100
    if options["estimator"] == "drbm":
        units = sum(options["hidden"])
        work = (shape[0] * shape[1] + 50) * (sum(shape) + units) * units * options["epochs"]
    return LANES * int(np.clip(STEPS_PER_EPOCH * _WORK_PER_TASK // (work * LANES), 1, 16))


def _batch_dependences(
    batch: tuple[np.ndarray, np.ndarray], options: Mapping[str, Any], seed: int
) -> np.ndarray:
    tables, runs = batch
    # A machine's seed comes from its table and run, not from its place among the others.
    content = np.column_stack([np.ones_like(runs), runs, tables.reshape(len(runs), -1)])
    factors = np.random.default_rng(seed).integers(2**64, size=content.shape[1], dtype=np.uint64)
    return dependence(*estimate(tables, content.astype(np.uint64) @ factors, options))


def _verdict(gaps: list[np.ndarray], scheme: str, epsilon: float) -> Vote:
    """Step 4: the vote, averaged over runs."""
    votes = np.array([[vote(run, each) for each in VOTES] for run in gaps])
    forward, backward, gap = votes[:, VOTES.index(scheme)].T
    score = round(fsum(forward - backward) / len(gaps), 12) + 0.0
    strength = fsum(fsum(np.abs(run).flat) / max(1, run.size) for run in gaps) / len(gaps)
    agreeing = np.mean((forward - backward) * score > 0) if len(gaps) > 1 else np.nan
    runs = {
        "run": np.arange(len(gaps)).repeat(len(VOTES)),
        "vote": VOTES * len(gaps),
        "forward": votes[..., 0].ravel(),
        "backward": votes[..., 1].ravel(),
    }
    decided = score != 0 and abs(fsum(gap)) / len(gaps) >= epsilon
    return Vote(score, decided, strength, float(agreeing), pd.DataFrame(runs))

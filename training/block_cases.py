"""Training cases for the direction model: asymmetry scores of simulated and real pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator

from causalnb import InputError
from causalnb.blocks.asymmetry import MAX_COLUMNS, MAX_ROWS, Stack, asymmetry_scores, stacks
from causalnb.blocks.columns import links, narrowed
from causalnb.blocks.dependence import dependence_p_value
from causalnb.blocks.pair.default import drbm_votes, resampled_scores
from causalnb.blocks.sample import RESAMPLES, Sample, clean, scale_block
from causalnb.datasets.blocks import draw_pair
from causalnb.datasets.mechanisms import FAMILIES, effect_block, observe, root_block
from causalnb.statistics.resampling import resamples
from causalnb.statistics.transform import transform
from causalnb.tables.encode import Block, informative
from causalnb.tables.study import prepare
from training.real_pairs import RealPair

Cases = tuple[pd.DataFrame, np.ndarray]  # a description and the scores of each case
BATCH = 16


def spread(function: Callable, calls: Iterable[tuple]) -> list:
    """Each call on a worker process: this is mostly Python, which threads would not speed up."""
    return Parallel(-1)(delayed(function)(*arguments) for arguments in calls)


def _array_sample(arrays: tuple[np.ndarray, ...]) -> Sample | None:
    """What `direction` would make of these arrays, without the cost of tables."""
    sides = []
    for values in arrays:
        labels = np.arange(values.shape[1])
        binary = ((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0)
        block = informative(Block("", values, labels, labels, np.where(binary, "binary", "number")))
        if not len(block.columns):
            return None
        done = transform(block)
        sides.append(scale_block(done.raw, done.raw.values, done.values)[0])
    return Sample(tuple(sides))


def _in_a_graph(
    rng: Generator, family: str, rows: int, widths: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """An edge as it sits in a larger graph: the cause has a parent, or the effect has two."""
    other = root_block(rng, rows, rng.integers(2, 9), family)
    cause = root_block(rng, rows, widths[0], family)
    has_parent = rng.random() < 0.7
    if has_parent:
        cause = effect_block(rng, [other], widths[0], family, rng.uniform(0.4, 0.9), False)
    causes = [cause]
    if not has_parent or rng.random() < 0.4:
        shared = has_parent and rng.random() < 0.25
        causes.append(other if shared else root_block(rng, rows, rng.integers(2, 9), family))
    effect = effect_block(rng, causes, widths[1], family, rng.uniform(0.5, 0.9), False)
    return observe(rng, cause, family), observe(rng, effect, family)


def _widths(rng: Generator, family: str) -> tuple[int, ...]:
    """Two widths from one distribution, so that neither says which block is the cause."""
    chances = [0.1, 0.25, 0.25, 0.4] if family == "skewed" else [0.22, 0.52, 0.18, 0.08]
    low, high = ((1, 4), (2, 9), (4, 21), (12, 90))[rng.choice(4, p=chances)]
    if rng.random() < 0.12:
        low, high = 1, 60
    widths = np.exp(rng.uniform(np.log(low), np.log(high), 2)).astype(int)
    return (widths[0],) * 2 if rng.random() < 0.15 else tuple(widths)


def simulated_batch(number: int, seed: int) -> Cases:
    """BATCH pairs of one family and shape, which are scored together."""
    rng = np.random.default_rng([seed, number])
    family = FAMILIES[number % len(FAMILIES)]
    rows = int(
        rng.choice(
            [42, np.exp(rng.uniform(np.log(20), np.log(MAX_ROWS))), 170, MAX_ROWS],
            p=[0.25, 0.55, 0.12, 0.08],
        )
    )
    widths = _widths(rng, family)
    by_shape = defaultdict(list)
    for _ in range(BATCH):
        link = rng.choice(
            ["causal", "edge", "confounded", "independent"], p=[0.52, 0.16, 0.29, 0.03]
        )
        correlated = bool(rng.random() < 0.35)
        if link == "edge":
            arrays = _in_a_graph(rng, family, rows, widths)
        else:
            explained = ((0.1, 0.5), (0.85, 0.995), (0.3, 0.92))[rng.choice(3, p=[0.2, 0.15, 0.65])]
            arrays = draw_pair(rng, family, rows, widths, link, explained, correlated)
        if rng.random() < 0.2:  # recorded to few digits
            arrays = tuple(
                np.round(a / (a.std(axis=0) + 1e-9) * rng.uniform(4, 40)) for a in arrays
            )
        if (sample := _array_sample(arrays)) is not None:
            pair = stacks(narrowed(sample, links(sample), MAX_COLUMNS)[0], np.arange(rows)[None])
            by_shape[tuple(stack.raw.shape for stack in pair)].append((link, pair))
    described, scores = [], []
    for group in by_shape.values():
        x, y = (_joined([pair[end] for _, pair in group]) for end in (0, 1))
        scores.append(asymmetry_scores(x, y)[1])
        described += [(link, x.raw.shape[1], y.raw.shape[1]) for link, _ in group]
    table = pd.DataFrame(described, columns=["link", "cause_width", "effect_width"])
    return table.assign(family=family), np.concatenate(scores, dtype=np.float32)


def _joined(parts: list[Stack]) -> Stack:
    return Stack(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Stack)))


def table_sample(cause: pd.DataFrame, effect: pd.DataFrame) -> Sample:
    """What `direction` makes of two tables."""
    study = prepare({"x": cause.reset_index(drop=True), "y": effect.reset_index(drop=True)})
    return clean(study, {"x": "auto", "y": "auto"}, 0.1).sample(["x", "y"])


def _some_columns(rng: Generator, table: pd.DataFrame, count: int) -> pd.DataFrame:
    return table.iloc[:, rng.permutation(table.shape[1])[:count]]


def _as_diagnoses(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    """Numbers cut into two or three classes, as when a measurement becomes a diagnosis."""

    def cut(column: pd.Series) -> pd.Series:
        if not pd.api.types.is_numeric_dtype(column) or column.nunique() < 6:
            return column
        limits = column.quantile(rng.uniform(0.2, 0.85, rng.choice([1, 1, 2])))
        classes = pd.Series(np.digitize(column, np.sort(limits)), column.index).where(
            column.notna()
        )
        return classes.astype("category") if rng.random() < 0.6 else classes

    return pd.DataFrame({label: cut(column) for label, column in table.items()})


def _variant(rng: Generator, pair: RealPair, turn: int) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    """The pair whole, or some of its columns, or two parts of its effect without their cause."""
    p, q = pair.cause.shape[1], pair.effect.shape[1]
    if turn % 6 == 5 and q >= 2:
        order, cut = rng.permutation(q), rng.integers(1, q)
        return "confounded", pair.effect.iloc[:, order[:cut]], pair.effect.iloc[:, order[cut:]]
    if turn in (4, 10, 16):  # or else being a category would all but prove a block the cause
        return (
            "causal",
            pair.cause,
            _as_diagnoses(rng, _some_columns(rng, pair.effect, rng.choice([1, 1, 2]))),
        )
    if turn % 6 in (1, 2):
        p = q = rng.integers(max(1, min(p, q) - 1), min(p, q) + 1)
    elif turn % 6:
        p, q = (rng.integers(1, min(width, 40) + 1) for width in (p, q))
    return "causal", _some_columns(rng, pair.cause, p), _some_columns(rng, pair.effect, q)


def real_cases(number: int, pair: RealPair, seed: int) -> Cases:
    """Dependent subsets of the rows and columns of one real pair."""
    rng = np.random.default_rng([seed, 1, number])
    described, scores = [], []
    for turn in range(10 if pair.collection == "univariate" else 24):
        link, cause, effect = _variant(rng, pair, turn)
        size = len(cause) if rng.random() < 0.5 else np.exp(rng.uniform(np.log(45), np.log(700)))
        rows = rng.permutation(len(cause))[: min(int(size), 2000)]
        try:
            sample = table_sample(cause.iloc[rows], effect.iloc[rows])
        except InputError:  # the subset is constant or too gappy
            continue
        if dependence_p_value(sample, strongest := links(sample)) > 0.1:
            continue
        sample, _ = narrowed(sample, strongest, MAX_COLUMNS)
        x, y = stacks(sample, resamples(sample.n, None, 3, MAX_ROWS, rng))
        scores += list(asymmetry_scores(x, y)[1])
        described += [(link, x.raw.shape[1], y.raw.shape[1])] * len(x.raw)
    table = pd.DataFrame(described, columns=["link", "cause_width", "effect_width"])
    return table.assign(pair=number), np.array(scores, dtype=np.float32)


def whole_pair(
    pair: tuple[pd.DataFrame, pd.DataFrame], seed: int
) -> tuple[np.ndarray, float, float]:
    """A pair as `direction` sees it: its scores, its DRBM vote and its p-value of independence."""
    sample = table_sample(*pair)
    p_value = dependence_p_value(sample, strongest := links(sample))
    sample, _ = narrowed(sample, strongest, MAX_COLUMNS)
    scores = resampled_scores(sample, seed)
    return np.resize(scores, (RESAMPLES, *scores.shape[1:])), drbm_votes([sample], seed)[0], p_value


def score_names() -> list[str]:
    """The names of the asymmetry scores, in order."""
    stack = Stack(*np.random.default_rng(0).standard_normal((3, 1, 2, 20)))
    return asymmetry_scores(stack, stack)[0]


def gather(parts: list[Cases]) -> Cases:
    """Many sets of cases as one."""
    parts = [part for part in parts if len(part[0])]
    tables, scores = zip(*parts, strict=True)
    return pd.concat(tables, ignore_index=True), np.concatenate(scores)

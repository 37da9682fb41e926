"""Training cases for the direction model: asymmetry scores of simulated and real pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields, replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator

from causalnb.blocks.asymmetry import MAX_ROWS, Stack, asymmetry_scores, stacks
from causalnb.blocks.columns import Links, links
from causalnb.blocks.sample import Sample, scale_block
from causalnb.datasets.blocks import draw_pair
from causalnb.datasets.mechanisms import FAMILIES, effect_block, observe, root_block
from causalnb.statistics.bins import normal_scores
from causalnb.statistics.gaps import complete_rows, without_gaps
from causalnb.statistics.transform import transform
from causalnb.tables.encode import Block, encode, informative
from causalnb.tables.order import standardise
from training.real_pairs import RealPair

Cases = tuple[pd.DataFrame, np.ndarray]  # a description and the scores of each case
BATCH = 16
_FAMILIES = (*FAMILIES, "genome", "error")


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
        sides.append(scale_block(transform(block)))
    return Sample(tuple(sides), np.arange(len(arrays[0])))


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
    if family == "genome":
        return tuple(np.exp(rng.uniform(np.log(8), np.log(250), 2)).astype(int))
    if family == "error":
        return tuple(np.exp(rng.uniform(np.log(2), np.log(40), 2)).astype(int))
    chances = [0.1, 0.25, 0.25, 0.4] if family == "skewed" else [0.22, 0.52, 0.18, 0.08]
    low, high = ((1, 4), (2, 9), (4, 21), (12, 90))[rng.choice(4, p=chances)]
    if rng.random() < 0.12:
        low, high = 1, 60
    widths = np.exp(rng.uniform(np.log(low), np.log(high), 2)).astype(int)
    return (widths[0],) * 2 if rng.random() < 0.15 else tuple(widths)


def _coarsened(rng: Generator, block: np.ndarray) -> np.ndarray:
    """A block as diagnoses, grades, rounded values or counts."""
    scores = standardise(normal_scores(block))
    match rng.integers(4):
        case 0:
            return (scores > rng.normal(0, 0.5, block.shape[1])) * 1.0
        case 1:
            return np.digitize(scores, np.sort(rng.normal(0, 0.8, rng.integers(1, 5)))) * 1.0
        case 2:
            return np.round(standardise(block) * rng.uniform(0.7, 3))
    return rng.poisson(np.exp(rng.uniform(0, 2) + rng.uniform(0.4, 1.2) * scores)) * 1.0


def _with_error(rng: Generator, block: np.ndarray) -> np.ndarray:
    """A block of which 35% to 90% of the variance is still its own."""
    error = np.sqrt(1 / rng.uniform(0.35, 0.9) - 1) * rng.standard_normal(block.shape)
    return standardise(block) + error


def _along_a_genome(rng: Generator, rows: int, widths: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Markers that go with their neighbours, and traits with a marker each and shared factors."""
    x = rng.standard_normal((rows, widths[0]))
    kept = rng.uniform(0.5, 0.98) ** rng.exponential(1, widths[0]) * (rng.random(widths[0]) > 0.1)
    for at in range(1, widths[0]):
        x[:, at] = kept[at] * x[:, at - 1] + np.sqrt(1 - kept[at] ** 2) * x[:, at]
    x = _coarsened(rng, x) if rng.random() < 0.3 else x
    slopes = rng.exponential(rng.uniform(0.2, 0.9), widths[1]) * (rng.random(widths[1]) < 0.6)
    factors = rng.standard_normal((rows, count := rng.integers(1, 12)))
    shared = factors @ rng.standard_t(4, (count, widths[1])) * rng.uniform(0.3, 1.2) / count**0.5
    y = standardise(x)[:, rng.integers(widths[0], size=widths[1])] * slopes + shared
    x = x + rng.uniform(0, 0.4) * (rng.random() < 0.5) * rng.standard_normal(x.shape)
    return x, y + rng.standard_normal(y.shape)


def _simulated(
    rng: Generator, family: str, rows: int, widths: tuple[int, ...]
) -> tuple[str, np.ndarray, np.ndarray]:
    """One pair. Either block is as likely to be coarse, so that being so proves nothing."""
    if family == "genome":
        return "causal", *_along_a_genome(rng, rows, widths)
    if family == "error":  # the case that looks most like its reverse
        kind = FAMILIES[rng.choice([0, 0, 0, 1, 2])]
        x, y = draw_pair(rng, kind, rows, widths, "causal", (0.6, 0.98), rng.random() < 0.2)
        return "causal", _with_error(rng, x), y
    link = rng.choice(["causal", "edge", "set", "confounded"], p=[0.5, 0.13, 0.15, 0.22])
    explained = ((0.05, 0.4), (0.85, 0.99), (0.3, 0.92))[rng.choice(3, p=[0.25, 0.2, 0.55])]
    correlated = bool(rng.random() < 0.45)
    if link == "edge":
        x, y = _in_a_graph(rng, family, rows, widths)
    elif link == "set":
        x = _coarsened(rng, root_block(rng, rows, widths[0], family))
        y = effect_block(rng, [x], widths[1], family, rng.uniform(*explained), correlated)
    else:
        x, y = draw_pair(rng, family, rows, widths, link, explained, correlated)
    flaw = rng.random()
    if flaw < 0.2:
        y = _coarsened(rng, y)
    elif flaw < 0.4 and link != "set":
        x = _with_error(rng, x)
    elif flaw < 0.45:
        x = _coarsened(rng, x)
    return "confounded" if link == "confounded" else "causal", x, y


def _shuffled(rng: Generator, sample: Sample) -> tuple[str, Sample, Links]:
    """The same columns without any relation, which must then say nothing of a direction."""
    x, y = sample.blocks
    rows = rng.permutation(sample.n)
    moved = replace(y, raw=y.raw[rows], values=y.values[rows], unadjusted=y.unadjusted[rows])
    shuffled = replace(sample, blocks=(x, moved))
    return "shuffled", shuffled, links(shuffled)


def _scored(cases: list[tuple[str, Sample, Links]]) -> Cases:
    """The scores of each case on all its rows. Cases of one shape are scored together."""
    by_shape = defaultdict(list)
    for link, sample, strongest in cases:
        pair = stacks(sample, strongest, np.arange(sample.n)[None])
        by_shape[tuple(a.shape for s in pair for a in (s.raw, s.nearby))].append((link, pair))
    described, scores = [], []
    for group in by_shape.values():
        x, y = (_joined([pair[end] for _, pair in group]) for end in (0, 1))
        scores += list(asymmetry_scores(x, y)[1])
        described += [link for link, _ in group]
    return pd.DataFrame({"link": described}), np.array(scores, dtype=np.float32)


def _joined(parts: list[Stack]) -> Stack:
    return Stack(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Stack)))


def simulated_batch(number: int, seed: int) -> Cases:
    """BATCH pairs of one family and shape."""
    rng = np.random.default_rng([seed, number])
    family = _FAMILIES[number % len(_FAMILIES)]
    sizes = [42, np.exp(rng.uniform(np.log(20), np.log(MAX_ROWS))), 170, 255, MAX_ROWS]
    rows, widths = int(rng.choice(sizes, p=[0.2, 0.45, 0.12, 0.15, 0.08])), _widths(rng, family)
    cases = []
    for _ in range(BATCH):
        link, *arrays = _simulated(rng, family, rows, widths)
        if (sample := _array_sample(arrays)) is not None:
            cases.append((link, sample, links(sample)))
            cases += [_shuffled(rng, sample)] if rng.random() < 0.08 else []
    table, scores = _scored(cases)
    return table.assign(family=family), scores


def _arrays(pair: RealPair) -> list[np.ndarray]:
    blocks = [without_gaps(encode(table, ""))[0] for table in (pair.cause, pair.effect)]
    return [block.values[complete_rows(*blocks)] for block in blocks]


def _some_columns(rng: Generator, block: np.ndarray, count: int) -> np.ndarray:
    return block[:, rng.permutation(block.shape[1])[:count]]


def _variant(rng: Generator, x: np.ndarray, y: np.ndarray, turn: int) -> tuple[np.ndarray, ...]:
    """The pair whole, or some of its columns, at times coarsened or measured with error."""
    if turn % 3:
        counts = (np.exp(rng.uniform(0, np.log(b.shape[1] + 1))).astype(int) for b in (x, y))
        p, q = counts
        p, q = (p, q) if turn % 3 == 1 else (max(p, q),) * 2
        x, y = _some_columns(rng, x, p), _some_columns(rng, y, q)
    if turn % 7 == 4:
        y = _coarsened(rng, y)
    elif turn % 14 == 5:
        x = _with_error(rng, x)
    return x, y


def real_cases(number: int, pair: RealPair, seed: int) -> Cases:
    """Dependent subsets of the rows and columns of one real pair."""
    rng = np.random.default_rng([seed, 1, number])
    (cause, effect), cases = _arrays(pair), []
    for turn in range({"univariate": 10, "omics": 56}.get(pair.collection, 22)):
        size = len(cause) if rng.random() < 0.6 else np.exp(rng.uniform(np.log(45), np.log(700)))
        rows = rng.permutation(len(cause))[: min(int(0.85 * size), MAX_ROWS)]
        link = "confounded" if pair.kind == "confounded" else "causal"
        arrays = _variant(rng, cause[rows], effect[rows], turn)
        if turn % 11 == 10 and effect.shape[1] > 1:  # two parts of one effect
            order, cut = rng.permutation(effect.shape[1]), rng.integers(1, effect.shape[1])
            link, arrays = "confounded", np.split(effect[rows][:, order], [cut], axis=1)
        if len(rows) < 15 or (sample := _array_sample(arrays)) is None:
            continue
        strongest, pairs = links(sample), np.prod([b.raw.shape[1] for b in sample.blocks])
        if sample.n * strongest.correlation[0] ** 2 > 2 * np.log(pairs) + 1:
            cases.append((link, sample, strongest))
        if turn % 3 == 0 or turn % 7 == 4:
            cases.append(_shuffled(rng, sample))
    table, scores = _scored(cases)
    return table.assign(pair=number), scores


def gather(parts: list[Cases]) -> Cases:
    """Many sets of cases as one."""
    parts = [part for part in parts if len(part[0])]
    tables, scores = zip(*parts, strict=True)
    return pd.concat(tables, ignore_index=True), np.concatenate(scores)

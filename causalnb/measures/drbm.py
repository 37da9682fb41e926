"""The deep Boltzmann machine of Sokolovska et al. (2019, eq. 21-41) as a scikit-learn estimator."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from causalnb.errors import InputError, brief_interrupt, listing
from causalnb.kernels import LANES
from causalnb.measures import polish
from causalnb.measures.levels import Levels, require_few_levels
from causalnb.measures.machines import (
    HIDDEN,
    Machines,
    Schedule,
    Visible,
    check_depth,
    fit_machines,
)
from causalnb.measures.partition import log_partition, log_sum, log_weights
from causalnb.options import SEED, Option
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.memory import require_memory
from causalnb.runtime.tasks import spans
from causalnb.tables.align import align
from causalnb.tables.read import as_frame

_EPOCHS = Option("epochs", 25, "Passes over the data.", int, low=1, high=100_000)
_BATCH = Option("batch_size", None, "Rows for each step.", int, low=1, high=100_000)
_RATE = Option("learning_rate", None, "Size of the first steps.", float, low=1e-9, high=10)
_FOLDS = Option("folds", 10, "Folds of cross-validation.", int, low=2, high=1000)
_MOST_PATTERNS = 256  # with no more distinct rows than this, each step sees them all
_STEPS_PER_EPOCH = 40
_MOST_WEIGHTS_FOR_LANES = 400


class _Fitted:
    """A trained machine, and its partition function once that is needed."""

    def __init__(self, machine: Machines, seed: int) -> None:
        self.machine, self.seed = machine, seed

    @cached_property
    def log_z(self) -> float:
        with one_blas_thread():
            return log_partition(self.machine, self.seed)


def _distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, in an order that the order of rows cannot change, and each row's one."""
    keys = np.ascontiguousarray(codes).view(f"V{codes[0].nbytes}")[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return codes[first], which


class DRBM(ClassifierMixin, BaseEstimator):
    """A deep Boltzmann machine over level-coded columns, with a label unit if `fit` gets a y.

    Parameters
    ----------
    hidden
        The units of each hidden layer. One layer is a plain RBM; more are pre-trained greedily,
        then trained jointly with mean field and persistent chains.
    epochs
        Passes over the data, for each pre-trained layer and for the joint training.
    batch_size
        Rows for each step, and the number of chains. By default it is chosen from the data.
    learning_rate
        About how far a weight moves in one of the first steps. By default wide machines get less.
    seed
        Seed of the first weights, the order of the rows and the chains.

    Attributes
    ----------
    levels_
        The levels of each column.
    classes_
        The levels of y; empty without one.
    weights_, biases_
        For each layer. Hidden units take the values -1/2 and 1/2.

    Examples
    --------
    >>> x = np.repeat([0, 1, 2], [600, 300, 100])[:, None]
    >>> machine = DRBM().fit(x, x[:, 0] > 0)
    >>> np.exp(machine.score_samples([[0], [1], [2]])).round(1).tolist()
    [0.6, 0.3, 0.1]
    >>> machine.predict([[0], [2]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        hidden: Any = (5, 5, 5),
        epochs: int = 25,
        *,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int = 0,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.input_tags.categorical = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """X as a DataFrame; after fitting, with the columns in the order that `fit` saw."""
        labelled = isinstance(X, pd.DataFrame | pd.Series | str) or hasattr(X, "obs_names")
        try:
            if not (labelled or hasattr(X, "__fspath__")):
                X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
            frame = as_frame(X, "X")
            names = list(getattr(self, "feature_names_in_", ()))
            if not reset and names and sorted(names) == sorted(map(str, frame.columns)):
                frame = frame[names]
            validate_data(self, frame, reset=reset, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None
        return frame

    @brief_interrupt()
    def fit(self, X: Any, y: Any = None) -> "DRBM":
        """Learn P(x) and, if there is a `y`, P(y | x)."""
        hidden, seed = check_depth(HIDDEN.check(self.hidden)), SEED.check(self.seed)
        X, y = _joined(X, y)
        frame = self._table(X, reset=True)
        require_memory(
            20.0 * frame.size, f"X, of shape {frame.shape},", "use fewer rows or columns"
        )
        classes, labels = _labels(y, len(frame))
        levels, codes = Levels.learn(frame)
        visible = levels.visible(len(classes))
        sizes = (visible.size, *hidden)
        needed = 8.0 * len(codes) * sum(sizes) + 60.0 * sum(a * b for a, b in pairwise(sizes))
        require_memory(needed, f"a machine of {sizes} units", "use fewer rows, levels or units")
        patterns, which = _distinct(np.hstack([codes, labels]))
        schedule = self._schedule(len(codes), len(patterns), sizes)
        require_memory(
            28.0 * schedule.chains * sum(sizes), "a batch of this size", "use a smaller batch_size"
        )
        counts = np.bincount(which)
        if schedule.batch < len(patterns) or self.batch_size is not None:
            patterns = patterns[np.random.default_rng(seed).permutation(np.sort(which))]
            counts = np.ones(len(patterns), int)
        machine = _train(visible, hidden, visible.encode(patterns), counts, seed, schedule)
        self._levels, self._fitted = levels, _Fitted(machine, seed)
        self.classes_, self.levels_ = classes, [each.to_numpy() for each in levels.values]
        self.weights_ = [each[0] for each in machine.weights]
        self.biases_ = [each[0] for each in machine.biases]
        return self

    def _schedule(self, rows: int, patterns: int, sizes: tuple[int, ...]) -> Schedule:
        epochs, batch = _EPOCHS.check(self.epochs), _BATCH.check(self.batch_size)
        widest = max(a + b for a, b in pairwise(sizes))
        rate = _RATE.check(self.learning_rate) or 0.06 * min(1, (15 / widest) ** 0.5)
        if batch is None and patterns <= _MOST_PATTERNS:
            steps = epochs * _STEPS_PER_EPOCH
            return Schedule(steps, steps // 4, patterns, 100, rate)
        batch = batch or int(np.clip(rows // _STEPS_PER_EPOCH, 10, 100))
        steps = epochs * -(-rows // batch)
        return Schedule(steps, steps, batch, batch, rate)

    def _log_weights(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Unnormalised log P(x, y) as (row, class), and which rows have only known levels."""
        check_is_fitted(self, "weights_")
        patterns, which = _distinct(self._levels.codes(self._table(X, reset=False)))
        machine, classes = self._fitted.machine, len(self.classes_)
        out = np.empty((len(patterns), max(1, classes)))
        with one_blas_thread():
            for start, stop in spans(len(patterns), 2_000_000 // machine.visible.size + 1):
                for label in range(out.shape[1]):
                    codes = np.pad(
                        patterns[start:stop], ((0, 0), (0, min(1, classes))), constant_values=label
                    )
                    out[start:stop, label] = log_weights(machine, machine.visible.encode(codes))[0]
        return out[which], patterns.min(axis=1)[which] >= 0

    def score_samples(self, X: Any) -> np.ndarray:
        """The normalised log P(x) of each row; -inf if it has a level that `fit` never saw."""
        weights, known = self._log_weights(X)
        return np.where(known, log_sum(weights) - self._fitted.log_z, -np.inf)

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(y | x), eq. 41, as (row, class). A level that `fit` never saw turns no unit on."""
        weights, _ = self._log_weights(X)
        if not len(self.classes_):
            raise InputError("this machine was fitted without y, so it has only score_samples")
        return np.exp(weights - log_sum(weights)[:, None])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy; without `y`, the mean log P(x) of the rows whose levels are all known."""
        if y is not None:
            return float(super().score(*_joined(X, y), sample_weight))
        scores = self.score_samples(X)
        known = np.isfinite(scores)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(scores[known], weights=weights)) if known.any() else -np.inf

    @brief_interrupt()
    def compare(
        self,
        X: Any,
        y: Any = None,
        *,
        hidden: Iterable[Any] = ((5,), (10,), (5, 5), (10, 10), (5, 5, 5)),
        folds: int = 10,
    ) -> pd.DataFrame:
        """Cross-validate architectures: `hidden`, the mean `score` and its `error`, best first."""
        candidates, folds = (
            [check_depth(HIDDEN.check(each)) for each in hidden],
            _FOLDS.check(folds),
        )
        X, y = _joined(X, y)
        frame = clone(self)._table(X, reset=True)
        if len(frame) < folds:
            raise InputError(f"there are only {len(frame)} samples; at least {folds} are needed")
        # Folds are drawn from an order that depends only on what the rows hold.
        codes = np.hstack([Levels.learn(frame)[1], _labels(y, len(frame))[1]])
        order = np.argsort(_distinct(codes)[1], kind="stable")
        parts = KFold(folds, shuffle=True, random_state=SEED.check(self.seed) % 2**32)
        splits = [(order[train], order[test]) for train, test in parts.split(order)]
        rows = []
        for each in candidates:
            machine = clone(self).set_params(hidden=each)
            scores = cross_val_score(machine, frame, y, cv=splits, error_score="raise")
            rows.append((each, scores.mean(), scores.std(ddof=1) / np.sqrt(folds)))
        table = pd.DataFrame(rows, columns=["hidden", "score", "error"])
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _train(
    visible: Visible,
    hidden: tuple[int, ...],
    data: np.ndarray,
    counts: np.ndarray,
    seed: int,
    schedule: Schedule,
) -> Machines:
    """One machine. A tiny one is the best of as many as train side by side at little more cost."""
    enumerable = visible.states <= polish.MOST_STATES
    weights = sum(a * b for a, b in pairwise((visible.size, *hidden)))
    several = enumerable and weights <= _MOST_WEIGHTS_FOR_LANES and len(data) <= _MOST_PATTERNS
    seeds = np.random.SeedSequence(seed).generate_state(LANES if several else 1, np.uint64)
    each = np.tile(counts, (len(seeds), 1))
    machines = fit_machines(visible, hidden, data[None], each, seeds, schedule, several)
    with one_blas_thread():
        return polish.likeliest(machines, data, counts) if enumerable else machines


def _joined(X: Any, y: Any) -> tuple[Any, Any]:
    """X and y matched on sample ID, if both have one."""
    if not (isinstance(X, pd.DataFrame | pd.Series) and isinstance(y, pd.Series)):
        return X, y
    if X.index.equals(y.index):
        return X, y
    joined = align({"X": as_frame(X, "X"), "y": y.to_frame("y")})
    if lost := joined.lost:
        raise InputError(f"X and y differ in their samples: {listing(each.label for each in lost)}")
    return joined.frames["X"], joined.frames["y"]["y"]


def _labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's class number as a column (no column without a y)."""
    if y is None:
        return np.empty(0), np.empty((rows, 0), np.int16)
    try:
        y = column_or_1d(y, warn=True)
        if (gaps := pd.isna(y)).any():
            raise InputError(f"y: row {gaps.argmax()} is missing (NaN); drop such rows first")
        check_array(y, dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(y)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(y) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(y):,}")
    classes, numbers = np.unique(y, return_inverse=True)
    require_few_levels(len(classes), rows, "y")
    return classes, numbers[:, None].astype(np.int16)

"""The total effect, and its direct and indirect parts, from one model of the outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from causalnb.mediators.background import Background
from causalnb.mediators.design import Design
from causalnb.mediators.first_path import Path, first_path
from causalnb.mediators.regression import Regression, linear, logistic
from causalnb.mediators.second_path import OutcomeModel
from causalnb.mediators.uncertainty import p_value, product_below, product_interval, widened
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import orthonormal


@dataclass(frozen=True)
class Effect:
    """An estimate whose error has a part from each path, and one from their product."""

    estimate: float
    first: float
    second: float = 0.0
    both: float = 0.0
    freedom: float = np.inf

    @property
    def error(self) -> float:
        """The standard error that gives a normal interval of the right width."""
        return float(widened(np.hypot(self.first, self.second), self.freedom))

    def row(self) -> np.ndarray:
        """The estimate, the limits of its interval, and its p-value."""
        parts = widened(np.array([self.first, self.second, self.both]), self.freedom)
        if self.both:
            below = float(
                product_below(-abs(self.estimate), *parts * [1, 1, np.sign(self.estimate)])
            )
            # Far out, the normal curve would claim more than the samples can.
            floor = p_value(self.estimate, max(self.first, self.second), self.freedom)
            p = min(max(2 * below, floor), 1)
        else:
            p = p_value(self.estimate, np.hypot(self.first, self.second), self.freedom)
        return np.r_[self.estimate, product_interval(self.estimate, *parts), p]

    def less(self, optimism: float) -> "Effect":
        """Without a bias, which is itself known only roughly."""
        first = float(np.hypot(self.first, optimism / 2))
        return replace(self, estimate=self.estimate - optimism, first=first)


class Decomposition:
    """The outcome's model on the chosen mediators and on the components of all the others."""

    def __init__(
        self, design: Design, left: np.ndarray, gaps: np.ndarray, first: Path, model: OutcomeModel
    ) -> None:
        self.design, self._first, self._chosen = design, first, model.columns
        self._others = np.setdiff1d(np.arange(left.shape[1]), model.columns)
        self._rest, self._ratio = left[:, self._others], model.ratio
        self._background = background = Background.of(self._rest)
        self._left = np.c_[left[:, model.columns], background.axes * np.sqrt(background.sizes)]
        self._measured = 1 - gaps[:, model.columns].mean(axis=0)
        self.shifts = self._shifts(np.ones(left.shape[1], bool))[0]
        self.mediators = self._left + design.exposure[:, :1] * self.shifts
        counts = [len(model.columns), len(background.sizes)]
        self.ridge = np.repeat([0, 1 / model.ratio if model.ratio else 0], counts)
        self._fixed = design.fixed.shape[1]
        self.fit: Regression = (logistic if design.two_classes else linear)(
            np.c_[design.fixed, self.mediators],
            design.outcome,
            np.r_[np.zeros(self._fixed), self.ridge],
        )
        self._slopes = self.fit.slopes[self._fixed :]

    def _shifts(self, wanted: np.ndarray) -> tuple[np.ndarray, float]:
        """How the exposure moves each term through these columns; and the square of the rest.

        With more columns than rows, some of the move is in directions that no sample informs on.
        """
        slopes = self._first.slope * wanted
        shifts = self.as_terms(slopes)
        return shifts, max(float(slopes @ slopes - shifts @ shifts), 0)

    def as_terms(self, values: np.ndarray) -> np.ndarray:
        """Values by mediator, along the last axis, as values by term of the model."""
        along = values[..., self._others] @ self._rest.T @ self._background.axes
        return np.hstack([values[..., self._chosen], along / np.sqrt(self._background.sizes)])

    def _risks(self, slopes: np.ndarray, carried: float) -> np.ndarray:
        """The change in the outcome for each unit of a direct and of an indirect change in the fit.

        For two classes and two levels, each is averaged over the two levels of the other path.
        """
        if not self.design.two_classes:
            return np.ones(2)
        odds, levels = self.fit.terms @ slopes, self.design.two_levels
        if levels is None:
            return np.full(2, np.mean(expit(odds) * expit(-odds)))
        step = 1 / float(self.design.exposure[:, 0] @ levels)  # from one level to the other
        steps = np.array([slopes[0], carried]) * step
        steps = np.where(np.abs(steps) < 1e-7, 1e-7, steps)
        base = odds - steps.sum() * levels
        neither, direct, indirect, both = (expit(base + s).mean() for s in (0, *steps, steps.sum()))
        return np.asarray((both - neither + np.array([1, -1]) * (direct - indirect)) / 2 / steps)

    @cached_property
    def _risk_gradient(self) -> np.ndarray:
        """How `_risks` changes with each slope, by differences."""
        slopes, moves = self.fit.slopes, np.r_[np.zeros(self._fixed), self.shifts]
        changes = np.zeros((len(slopes), 2))
        for k in range(len(slopes) * self.design.two_classes):
            step = np.eye(1, len(slopes), k)[0] * 1e-3 * np.sqrt(self.fit.covariance[k, k])
            up, down = (self._risks(at, at @ moves) for at in (slopes + step, slopes - step))
            changes[k] = (up - down) / (2 * step[k])
        return changes

    def _effect(self, direct: bool, wanted: np.ndarray) -> Effect:
        """The direct effect if asked for, plus the effect through the `wanted` columns."""
        design, fit = self.design, self.fit
        shifts, unseen = self._shifts(wanted)
        risks = self._risks(fit.slopes, float(self.shifts @ self._slopes))
        parts = np.array([fit.slopes[0] * direct, shifts @ self._slopes])
        contrast = np.r_[risks[0] * direct, np.zeros(self._fixed - 1), risks[1] * shifts]
        second, freedom = fit.error_of(contrast + self._risk_gradient @ parts, design.subjects)
        if not wanted.any():
            unseen = self._shifts(~wanted)[1]
        if not (direct and wanted.any()):
            second = float(np.sqrt(second**2 + risks[1] ** 2 * unseen * self._ratio * fit.noise))
        own = self._slopes[: len(self._chosen)] * risks[1]
        unsure, share = (own * self._first.error[self._chosen]) ** 2, self._measured
        if not wanted.any():
            return Effect(
                float(risks @ parts), np.sqrt(unsure @ (1 - share) ** 2), second, 0, freedom
            )
        index = self._index(wanted) * risks[1]
        moved = first_path(design, index[:, None])[0]
        first = np.sqrt(moved.error[0] ** 2 + unsure @ ((1 - share**2) * wanted[self._chosen]))
        # The product of the two paths' errors, along the directions in which each one counts.
        drift = np.r_[np.zeros(self._fixed), index @ self._left / design.freedom]
        both = risks[1] * (contrast @ fit.covariance @ drift) / (first * second + 1e-300)
        freedom = (first**2 + second**2) ** 2 / (
            first**4 / moved.freedom[0] + second**4 / freedom + 1e-300
        )
        freedom = float(np.clip(freedom, 2, design.units))
        return Effect(float(risks @ parts), first, second, both * (not direct), freedom)

    def _index(self, wanted: np.ndarray) -> np.ndarray:
        """The wanted columns' residuals, summed with their slopes on the outcome."""
        count, background = len(self._chosen), self._background
        small = background.axes @ (self._slopes[count:] / np.sqrt(background.sizes)) @ self._rest
        own = self._left[:, :count] @ (self._slopes[:count] * wanted[self._chosen])
        return np.asarray(own + self._rest @ (small * wanted[self._others]))

    @cached_property
    def per_outcome(self) -> np.ndarray:
        """The weights of the rows in a slope on the outcome, given the exposure and covariates."""
        left = residuals(self.design.outcome[:, None], self.design.fixed)[:, 0]
        return np.asarray(left / (left @ left))

    def explained(self, wanted: np.ndarray) -> float:
        """The share of the outcome's own variation that these columns account for."""
        risk = self._risks(self.fit.slopes, float(self.shifts @ self._slopes))[1]
        return float(np.clip(self.per_outcome @ self._index(wanted) * risk, 0, 1))

    def explained_of(self, others: np.ndarray) -> float:
        """The share of other residuals that the chosen mediators account for, beyond chance."""
        basis = orthonormal(self._left[:, : len(self._chosen)])
        by_chance = basis.shape[1] / self.design.freedom
        share = np.sum((basis.T @ others) ** 2) / np.sum(others**2)
        return float(max(share - by_chance, 0) / (1 - by_chance))

    def as_fitted(self, second: Path) -> Path:
        """For two classes and few mediators, the slopes of the logistic model, in risk."""
        if not self.design.two_classes or len(self._others):
            return second
        risk = self._risks(self.fit.slopes, float(self.shifts @ self._slopes))[1]
        contrasts = np.eye(len(self.fit.slopes))[self._fixed :] * risk
        contrasts += np.outer(self._slopes, self._risk_gradient[:, 1])
        errors = np.array([self.fit.error_of(each, self.design.subjects)[0] for each in contrasts])
        return replace(second, slope=self._slopes * risk, error=errors)

    def through(self, wanted: np.ndarray) -> Effect:
        """The indirect effect through the marked columns."""
        return self._effect(False, wanted)

    def effects(self) -> tuple[Effect, Effect, Effect]:
        """The total, direct and indirect effect."""
        every = np.ones(len(self._first.slope), bool)
        if self.design.two_classes:
            total = self._effect(True, every)
        else:
            whole = first_path(self.design, self.design.outcome[:, None])[0]
            total = Effect(whole.slope[0], whole.error[0], freedom=whole.freedom[0])
        return total, self._effect(True, ~every), self.through(every)

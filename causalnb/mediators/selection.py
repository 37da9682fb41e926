"""Stepwise choice among many columns, by inner products alone."""

from collections.abc import Sequence

import numpy as np

from causalnb.runtime.scope import check_cancelled

_MARGIN = 4.0  # of deviance, within which the data hardly tell two columns apart
_NEW = 1e-6  # the least share of a column that the chosen ones must leave


class Stepwise:
    """Chooses the columns that predict a target. A column must gain its `price` in deviance."""

    def __init__(
        self, table: np.ndarray, target: np.ndarray, price: np.ndarray, freedom: int, most: int
    ) -> None:
        self._table, self._price, self._freedom, self._most = table, price, freedom, most
        self._sizes, self._fits = np.einsum("ij,ij->j", table, table), target @ table
        self._total = float(target @ target)
        self._products: dict[int, np.ndarray] = {}

    def choose(self, start: Sequence[int] = ()) -> list[int]:
        """The columns at which no single addition or removal pays any more."""
        chosen = list(start)
        for _ in range(4 * self._most):
            check_cancelled()
            surplus = (self._gains(chosen) - self._price).round(7)
            if chosen and surplus[chosen].min() < 0:
                chosen.pop(int(np.argmin(surplus[chosen])))
                continue
            surplus[chosen] = -np.inf
            if len(chosen) >= self._most or surplus.max() <= 0:
                break
            chosen.append(int(np.argmax(surplus)))
        return chosen

    def rivals(self, chosen: list[int], column: int) -> list[int]:
        """The other chosen columns, and the best one that would do nearly as well in its place."""
        others = [k for k in chosen if k != column]
        gains = self._gains(others).round(7)
        own, gains[chosen] = gains[column], -np.inf
        return [*others, int(np.argmax(gains))] if gains.max() >= own - _MARGIN else others

    def _gains(self, chosen: list[int]) -> np.ndarray:
        """The deviance that each column explains, given the other chosen ones."""
        for column in chosen:
            if column not in self._products:
                self._products[column] = self._table[:, column] @ self._table
        products = np.array([self._products[k] for k in chosen]).reshape(-1, len(self._sizes))
        inverse = np.linalg.inv(products[:, chosen])
        slopes = inverse @ self._fits[chosen]
        left = max(self._total - slopes @ self._fits[chosen], 1e-12 * self._total) + 1e-300
        new = self._sizes - np.einsum("ij,ij->j", products, inverse @ products)
        new[new <= _NEW * self._sizes] = np.inf
        shares = (self._fits - slopes @ products) ** 2 / (new * left)
        own = slopes**2 / np.diag(inverse)
        shares[chosen] = own / (own + left)
        return np.asarray(-(self._freedom - len(chosen)) * np.log1p(-np.minimum(shares, 1 - 1e-12)))

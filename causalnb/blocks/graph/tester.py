"""Conditional tests among blocks that need not have been measured on the same samples."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from causalnb.blocks.graph.conditional import Conditioner, Dependence
from causalnb.blocks.sample import MIN_SAMPLES, RESAMPLES, Cleaned
from causalnb.errors import InputError
from causalnb.runtime.keeping import kept

Link = tuple[str, str]  # two names, in order
_UNTESTED = Dependence(0, 1, 1, np.zeros(1), np.zeros(1 + RESAMPLES))


class Left(NamedTuple):
    """The share of a link that other blocks leave, with its 95% interval."""

    share: float = 1.0
    low: float = 1.0
    high: float = 1.0

    def __str__(self) -> str:
        return f"{self.share:.0%} of it is left ({self.low:.0%} to {self.high:.0%})"


@kept(most=40)
def _conditioner(cleaned: Cleaned, names: tuple[str, ...]) -> Conditioner | None:
    try:
        sample = cleaned.sample(names, as_measured=True).for_tests()
    except InputError:  # too few complete rows
        return None
    return Conditioner(sample)


class Tester:
    """Conditional tests, each on the rows that are complete in the blocks it involves."""

    def __init__(self, cleaned: Cleaned) -> None:
        self._cleaned = cleaned
        self._gappy = {
            name
            for name, filled in cleaned.filled.items()
            if filled.any() or not cleaned.usable_rows([name]).all()
        }
        self._companies: dict[frozenset[str], tuple[str, ...]] = {}
        self._sizes: dict[Link, float] = {}

    def _company(self, *names: str) -> tuple[str, ...]:
        """These blocks, and all that can join them without costing a row."""
        if (gappy := frozenset(self._gappy.intersection(names))) not in self._companies:
            rows_of = partial(self._cleaned.usable_rows, as_measured=True)
            rows = rows_of(names)
            company = (k for k in self._cleaned.blocks if (rows_of([*names, k]) == rows).all())
            self._companies[gappy] = tuple(sorted(company))
        return self._companies[gappy]

    def _for(self, *names: str) -> Conditioner | None:
        return _conditioner(self._cleaned, self._company(*names))

    def rows(self, *names: str) -> int:
        """On how many rows these blocks are tested together; 0 if too few are complete."""
        return conditioner.n if (conditioner := self._for(*names)) else 0

    def determines(self, given: tuple[str, ...], name: str) -> bool:
        """Whether these blocks all but name the categories of another, so that nothing is left."""
        if "number" in self._cleaned.blocks[name].raw.kinds:
            return False
        conditioner = self._for(name, *given)
        return conditioner is not None and conditioner.determined(name, given) > 0.85

    def test(
        self, link: Link, given: Iterable[str], rows_of: Iterable[str] = (), seed: int | None = None
    ) -> Dependence:
        """The two blocks with the `given` ones held fixed, on rows that `rows_of` have too.

        With a `seed`, its `p_values` go on to each of the RESAMPLES.
        """
        held = tuple(sorted(given))
        conditioner = self._for(*link, *held, *rows_of)
        return conditioner.test(*link, held, seed) if conditioner else _UNTESTED

    def untestable(self, link: Link, candidates: list[str], tried: list[str]) -> list[str]:
        """The candidates that lack the rows for a test. Those to be `tried` get a closer look."""
        return [
            name
            for name in candidates
            if self._cleaned.usable_rows([*link, name]).sum() < MIN_SAMPLES
            or (name in tried and not self.rows(*link, name))
        ]

    def shortlist(
        self, link: Link, given: tuple[str, ...], candidates: list[str], count: int
    ) -> list[str]:
        """The candidates that are worth a test of whether they explain what is left of a link.

        Those that have the link's rows are compared on them. The others can only be ranked by how
        closely they go with its ends, which says less, so more of them are kept.
        """
        company, conditioner = self._company(*link, *given), self._for(*link, *given)
        near = [name for name in candidates if name in company]
        apart = [name for name in candidates if name not in company]
        if len(near) > count and conditioner is not None:
            left = conditioner.promise(*link, tuple(sorted(given)), near).round(10)
            near = [near[at] for at in np.argsort(left, kind="stable")[:count]]
        if len(apart) > count + 1:
            apart.sort(key=lambda name: -self._size(link[0], name) * self._size(link[1], name))
        return near + apart[: count + 1]

    def _size(self, *ends: str) -> float:
        if (link := (min(ends), max(ends))) not in self._sizes:
            self._sizes[link] = round(max(self.test(link, ()).size, 0), 10)
        return self._sizes[link]

    def left(self, link: Link, given: tuple[str, ...]) -> Left:
        """How much of a link is left with these blocks held fixed, with a jackknife interval."""
        before, after = self.test(link, (), given), self.test(link, given)
        size = max(before.size, 1e-3)
        share = float(np.clip(after.size / size, 0, 1))
        reach = 1.96 * float(np.linalg.norm(after.influence - share * before.influence)) / size
        return Left(share, max(0.0, share - reach), min(1.0, share + reach))

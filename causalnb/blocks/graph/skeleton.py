"""Which blocks are directly linked, and which unlinked pairs meet in a collider."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from causalnb.blocks.columns import links
from causalnb.blocks.dependence import column_p_values, dependence_p_value
from causalnb.blocks.graph.conditional import MOST_ROWS, Conditioner, Dependence
from causalnb.blocks.sample import RESAMPLES, Cleaned
from causalnb.errors import InputError
from causalnb.runtime.keeping import kept
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks
from causalnb.statistics.discoveries import discoveries

Link = tuple[str, str]  # two names, in order
_TRIED = (2, 1, 1)  # candidates for the first, second and third block that is held fixed
_UNTESTED = Dependence(0, 1, 1, np.zeros(1), np.zeros(1 + RESAMPLES))
#: With less than this share of it left, a link is mostly explained.
MOSTLY_EXPLAINED = 0.35
SURELY_DEPENDENT, CLEARLY_UNLINKED = 1e-4, 0.05  # p-values
_CLEARLY_EXPLAINED = 0.2  # a p-value at which the search for a better explanation stops


class Left(NamedTuple):
    """The share of a link that other blocks leave, with its 95% interval."""

    share: float = 1.0
    low: float = 1.0
    high: float = 1.0

    def __str__(self) -> str:
        return f"{self.share:.0%} of it is left ({self.low:.0%} to {self.high:.0%})"


@dataclass(frozen=True)
class PairTest:
    """The hardest test of one pair."""

    marginal: float  # the p-value with nothing held fixed
    dependent: bool  # after controlling false discoveries
    size: float = 0.0  # the correlation of the two blocks' kernels
    given: tuple[str, ...] = ()  # the blocks that explain most of it
    conditional: float = 0.0  # the p-value with those held fixed
    left: Left = Left()  # noqa: RUF009
    explained: bool = False
    untestable: bool = False  # they determine a block of categories, or no fair test exists

    @property
    def direct(self) -> bool:
        """Whether the pair is linked whatever is held fixed."""
        return self.dependent and not self.explained

    @property
    def p_value(self) -> float:
        """The larger of the two p-values."""
        return max(self.marginal, self.conditional)


@kept(most=256)
def _conditioner(cleaned: Cleaned, names: tuple[str, ...]) -> Conditioner | None:
    try:
        # A filled value cannot stand in for a mediator's own.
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
        self._whole = cleaned.blocks.keys() - self._gappy

    def _for(self, *names: str) -> Conditioner | None:
        return _conditioner(self._cleaned, tuple(sorted(self._whole.union(names))))

    def rows(self, *names: str) -> int:
        """On how many rows these blocks are tested together; 0 if too few are complete."""
        return conditioner.n if (conditioner := self._for(*names)) else 0

    def determines(self, given: tuple[str, ...], name: str) -> bool:
        """Whether these blocks all but name the categories of another, so that nothing is left."""
        if "number" in self._cleaned.blocks[name].raw.kinds:
            return False
        conditioner = self._for(name, *given)
        return conditioner is not None and conditioner.determined(name, given) > 0.85

    def test(self, link: Link, given: Iterable[str], rows_of: Iterable[str] = ()) -> Dependence:
        """The two blocks with the `given` ones held fixed, on rows that `rows_of` have too."""
        held = tuple(sorted(given))
        conditioner = self._for(*link, *held, *rows_of)
        return conditioner.test(*link, held) if conditioner else _UNTESTED

    def retest(self, link: Link, given: Iterable[str], seed: int) -> np.ndarray:
        """The p-value of `test` on all rows, and then on each of the RESAMPLES."""
        held = tuple(sorted(given))
        conditioner = self._for(*link, *held)
        return (conditioner.test(*link, held, seed) if conditioner else _UNTESTED).p_values

    def shortlist(self, link: Link, given: tuple[str, ...], candidates: list[str]) -> list[str]:
        """The candidates that are worth a test of whether they explain what is left of a link."""
        count = _TRIED[len(given)]
        whole = [name for name in candidates if name not in self._gappy]
        conditioner = self._for(*link, *given)
        if len(whole) <= count or conditioner is None:
            return candidates
        left = conditioner.promise(*link, tuple(sorted(given)), whole).round(10)
        best = [whole[at] for at in np.argsort(left, kind="stable")[:count]]
        return best + [name for name in candidates if name in self._gappy]

    def left(self, link: Link, given: tuple[str, ...]) -> Left:
        """How much of a link is left with these blocks held fixed, with a jackknife interval."""
        before, after = self.test(link, (), given), self.test(link, given)
        size = max(before.size, 1e-3)
        share = float(np.clip(after.size / size, 0, 1))
        reach = 1.96 * float(np.linalg.norm(after.influence - share * before.influence)) / size
        return Left(share, max(0.0, share - reach), min(1.0, share + reach))


def _marginal(link: Link, cleaned: Cleaned) -> float:
    sample = cleaned.sample(link).for_tests()
    return dependence_p_value(sample, column_p_values(sample, links(sample)))


@stage
def find_skeleton(cleaned: Cleaned, fdr: float) -> dict[Link, PairTest]:
    """Test every pair, then try to explain each dependent one by the blocks that touch both."""
    names = sorted(cleaned.blocks)
    pairs = list(combinations(names, 2))
    p_values = np.array(run_tasks(_marginal, pairs, cleaned, label="pairs of blocks"))
    dependent = dict(zip(pairs, discoveries(p_values, len(pairs), fdr), strict=True))
    near: dict[str, set[str]] = {name: set() for name in names}
    for a, b in filter(dependent.get, pairs):
        near[a].add(b)
        near[b].add(a)
    jobs = [
        (link, float(p), bool(dependent[link]), sorted(near[link[0]] & near[link[1]]))
        for link, p in zip(pairs, p_values, strict=True)
    ]
    tests = run_tasks(_explain, jobs, Tester(cleaned), label="indirect links", local=True)
    return dict(zip(pairs, tests, strict=True))


def _explain(job: tuple[Link, float, bool, list[str]], tester: Tester) -> PairTest:
    """Hold fixed, one after the other, the blocks that leave the least dependence."""
    link, marginal, dependent, candidates = job
    if not dependent:
        return PairTest(marginal, dependent)
    alone, full_size, rows, *_ = tester.test(link, ())
    too_faint = rows == MOST_ROWS and alone > SURELY_DEPENDENT  # to show in so few rows
    if too_faint or not candidates:
        return PairTest(marginal, dependent, full_size)
    # What these tests cannot see in a block's components, they cannot explain either.
    unseen = marginal < SURELY_DEPENDENT and alone > CLEARLY_UNLINKED
    if untested := tuple(name for name in candidates if unseen or not tester.rows(*link, name)):
        return PairTest(marginal, dependent, full_size, untested, explained=True, untestable=True)
    given: tuple[str, ...] = ()
    best, size = 0.0, np.inf
    while len(given) < min(len(_TRIED), len(candidates)) and best < _CLEARLY_EXPLAINED:
        open_ = tester.shortlist(link, given, [name for name in candidates if name not in given])
        tried = {name: tester.test(link, (*given, name)) for name in open_}
        name = max(tried, key=lambda each: tried[each][0])
        if given and tried[name][0] <= best and tried[name][1] >= size:
            break
        given, (best, size, rows, *_) = (*given, name), tried[name]
    given = tuple(sorted(given))
    left = tester.left(link, given)
    # With many rows, the least misfit of the regression is significant: then the size decides.
    explained = best > min(0.02, 1 / rows) or (size < 0.01 and left.share < 0.05)
    untestable = explained and any(tester.determines(given, name) for name in link)
    return PairTest(marginal, dependent, full_size, given, best, left, explained, untestable)

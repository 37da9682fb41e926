"""Which blocks are directly linked, and which unlinked pairs meet in a collider."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causalnb.blocks.columns import links
from causalnb.blocks.dependence import column_p_values, dependence_p_value
from causalnb.blocks.graph.conditional import MOST_ROWS
from causalnb.blocks.graph.tester import Left, Link, Tester
from causalnb.blocks.sample import Cleaned
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks
from causalnb.statistics.discoveries import discoveries

_TRIED = (2, 1, 1)  # candidates for the first, second and third block that is held fixed
#: With less than this share of it left, a link is mostly explained.
MOSTLY_EXPLAINED = 0.35
SURELY_DEPENDENT, CLEARLY_UNLINKED = 1e-4, 0.05  # p-values
_CLEARLY_EXPLAINED = 0.2  # a p-value at which the search for a better explanation stops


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
    open_ = tester.shortlist(link, (), candidates, _TRIED[0])
    if untested := tuple(candidates if unseen else tester.untestable(link, candidates, open_)):
        return PairTest(marginal, dependent, full_size, untested, explained=True, untestable=True)
    given: tuple[str, ...] = ()
    best, size = 0.0, np.inf
    while len(given) < min(len(_TRIED), len(candidates)) and best < _CLEARLY_EXPLAINED:
        if given:
            others = [name for name in candidates if name not in given]
            open_ = tester.shortlist(link, given, others, _TRIED[len(given)])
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

"""Which of two linked blocks carries a stated root's effect to the other.

The carrier leaves less of the root's link to the other than the other leaves of its own. Whole
blocks would not compare fairly: one column that carries an effect is lost among thousands. So the
two are cut to equally many columns, those that go most with the root and with each other.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from causalnb.blocks.columns import links
from causalnb.blocks.graph.conditional import Conditioner
from causalnb.blocks.graph.features import surprise
from causalnb.blocks.graph.tester import Link
from causalnb.blocks.sample import Cleaned

_TRIOS, _COLUMNS = 12, 8
_FAINT = 0.15  # of the strongest trio, under which a trio brings in no column


def carrier_features(cleaned: Cleaned, root: str, link: Link) -> dict[str, float]:
    """What bears on the first block being the carrier. Each changes sign with the blocks' order."""
    sample = cleaned.sample([root, *link], as_measured=True).for_tests()
    strongest = links(replace(sample, blocks=sample.blocks[1:]))
    causes, x, y = (block.scores for block in sample.blocks)
    to_x, to_y = (b[:, at].T @ causes / sample.n for b, at in ((x, strongest.x), (y, strongest.y)))
    cause = np.argmax((to_x**2 + to_y**2).round(10), axis=1)
    to_x, to_y = (each[np.arange(len(cause)), cause] for each in (to_x, to_y))
    r = strongest.correlation
    size = np.abs(r * to_x * to_y).round(10)
    order = np.argsort(-size, kind="stable")
    trios, clear = order[:_TRIOS], order[size[order] >= _FAINT * size.max()]
    left = [
        np.clip((own - r * other) / (own + 1e-12) / np.sqrt(1.001 - r * r), -1, 1)[trios] ** 2
        for own, other in ((to_x, to_y), (to_y, to_x))
    ]
    used = [pd.unique(each[clear])[:_COLUMNS] for each in (cause, strongest.x, strongest.y)]
    used[1:] = (each[: min(map(len, used[1:]))] for each in used[1:])
    cut = tuple(block.only(each) for block, each in zip(sample.blocks, used, strict=True))
    test = Conditioner(replace(sample, blocks=cut)).test
    given_other = [surprise(test(root, own, (other,)).p_value) for own, other in (link, link[::-1])]
    return {
        "difference in surprise given the other": float(np.subtract(*given_other)),
        "difference in the share left, by column": float(
            np.average(left[0] - left[1], weights=size[trios] ** 2 + 1e-30)
        ),
    }

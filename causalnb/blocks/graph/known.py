"""What the user knows, by the names of the blocks."""

from collections.abc import Sequence

import numpy as np

from causalnb.blocks.graph.orientation import Ancestry
from causalnb.blocks.graph.tester import Link
from causalnb.errors import InputError
from causalnb.tables.knowledge import Constraints


class Known:
    """Knowledge, by the blocks' names."""

    def __init__(self, rules: Constraints, names: Sequence[str]) -> None:
        self.names = list(names)
        positions = np.arange(len(names))
        self.required = {(names[a], names[b]) for a, b in rules.required}
        ruled_out = np.argwhere(rules.forbids(positions[:, None], positions))
        self.forbidden = {(names[a], names[b]) for a, b in ruled_out}
        self.roots = [name for name, root in zip(names, rules.root, strict=True) if root]
        ancestry = Ancestry(names)
        for a, b in sorted(self.required):
            if not ancestry.add(a, b, 1):
                raise InputError(
                    f"knowledge contradicts itself: {a} -> {b} closes a cycle of required arrows"
                )
        self.forbidden |= {(a, b) for a in names for b in names if ancestry.path(b, a)}

    def requires(self, link: Link) -> bool:
        """Whether the user asks for this link, in either direction."""
        return link in self.required or link[::-1] in self.required

    def excludes(self, link: Link) -> bool:
        """Whether both directions are ruled out."""
        return link in self.forbidden and link[::-1] in self.forbidden

    def sign(self, link: Link) -> int:
        """1 if only first → second is allowed, -1 if only the reverse, else 0."""
        return (link[::-1] in self.forbidden) - (link in self.forbidden)

"""What the user knows beforehand about which arrows exist."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from causalnb.errors import InputError, unknown

_ARROW = re.compile(r"\s*(-/>|!->|->|→)\s*")


@dataclass(frozen=True)
class Knowledge:
    """Known arrows, for ``knowledge=``. A dict with these keys, or text for `parse`, also does.

    Parameters
    ----------
    required, forbidden
        (cause, effect) pairs that the graph must, or must not, have.
    tiers
        Groups of names from early to late. Nothing causes a member of an earlier tier.
    roots
        Names that nothing else causes, such as genotype.
    """

    required: Sequence[tuple[Any, Any]] = ()
    forbidden: Sequence[tuple[Any, Any]] = ()
    tiers: Sequence[Sequence[Any]] = ()
    roots: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for name in ("required", "forbidden"):
            pairs = tuple(_names(pair) for pair in _names(getattr(self, name)))
            if wrong := [pair for pair in pairs if len(pair) != 2]:
                raise InputError(f"knowledge: {name} takes (cause, effect) pairs, not {wrong[0]}")
            object.__setattr__(self, name, pairs)
        object.__setattr__(self, "tiers", tuple(_names(tier) for tier in _names(self.tiers)))
        object.__setattr__(self, "roots", _names(self.roots))

    @property
    def names(self) -> list[Any]:
        """Every name that a statement has."""
        groups = (*self.required, *self.forbidden, *self.tiers, self.roots)
        return [name for group in groups for name in group]

    @classmethod
    def parse(cls, text: str) -> "Knowledge":
        """Read one statement a line (or per semicolon).

        >>> Knowledge.parse("diet -> gut; gut -/> diet; roots: sex; tiers: diet, sex < gut").tiers
        (('diet', 'sex'), ('gut',))
        """
        said: dict[str, list[Any]] = {field.name: [] for field in fields(cls)}
        for line in filter(None, map(str.strip, re.split(r"[;\n]", text))):
            word, _, rest = line.partition(":")
            if word.strip().casefold() == "roots" and _split(rest):
                said["roots"] += _split(rest)
            elif word.strip().casefold() == "tiers" and not said["tiers"]:
                said["tiers"] = [_split(tier) for tier in rest.split("<")]
                if len(said["tiers"]) < 2 or not all(said["tiers"]):
                    raise InputError(
                        f"knowledge: {line!r} puts nothing in order; write < between earlier and "
                        "later names, as in 'tiers: a < b, c'"
                    )
            elif len(parts := _ARROW.split(line)) > 1 and all(parts):
                for left, arrow, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                    pairs = [(a, b) for a in _split(left) for b in _split(right)]
                    said["required" if arrow in ("->", "→") else "forbidden"] += pairs
            else:
                raise InputError(
                    f"knowledge: cannot read {line!r}; write 'a -> b', 'a -/> b', 'roots: a, b' "
                    "or, once, 'tiers: a < b, c'"
                )
        return cls(**said)


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _names(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def as_knowledge(given: Any) -> Knowledge:
    """`given` (None, text, a dict, a list of required pairs or a Knowledge) as a Knowledge."""
    if given is None or isinstance(given, Knowledge):
        return given or Knowledge()
    if isinstance(given, str):
        return Knowledge.parse(given)
    if isinstance(given, Mapping):
        names = [field.name for field in fields(Knowledge)]
        for key in given:
            if key not in names:
                raise unknown("kind of knowledge", key, names)
        return Knowledge(**given)
    if isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        return Knowledge.parse("\n".join(given))
    return Knowledge(required=given)


@dataclass(frozen=True)
class Constraints:
    """Knowledge by position, in memory that grows with the names and not with their pairs."""

    required: frozenset[tuple[int, int]]
    forbidden: frozenset[tuple[int, int]]
    tier: np.ndarray  # NaN outside the tiers
    root: np.ndarray

    def forbids(self, sources: Any, targets: Any) -> np.ndarray:
        """Whether each arrow is ruled out. The arguments broadcast."""
        sources, targets = np.asarray(sources), np.asarray(targets)
        ruled_out = (self.tier[sources] > self.tier[targets]) | self.root[targets]
        if self.forbidden:
            size = len(self.root)
            codes = [source * size + target for source, target in self.forbidden]
            ruled_out = ruled_out | np.isin(sources.astype(np.int64) * size + targets, codes)
        return np.asarray(ruled_out)


def constraints(given: Any, names: Sequence[Any], kind: str = "block") -> Constraints:
    """Check knowledge against the `names` of the blocks or genes, and against itself."""
    known = as_knowledge(given)
    positions = {str(name): position for position, name in enumerate(names)}

    def position(name: Any) -> int:
        if str(name) not in positions:
            raise unknown(f"{kind} in knowledge:", name, names)
        return positions[str(name)]

    tier, root = np.full(len(names), np.nan), np.zeros(len(names), dtype=bool)
    root[[position(name) for name in known.roots]] = True
    for level, members in enumerate(known.tiers):
        for name in members:
            if tier[position(name)] < level:
                raise InputError(f"knowledge contradicts itself: {name} is in two tiers")
            tier[position(name)] = level
    required, forbidden = (
        frozenset((position(a), position(b)) for a, b in pairs)
        for pairs in (known.required, known.forbidden)
    )
    for a, b in sorted(required):
        clashes = {
            "it is a self-loop": a == b,
            "it is forbidden too": (a, b) in forbidden,
            f"{names[b]} is a root": root[b],
            f"{names[b]} is in an earlier tier": tier[a] > tier[b],
        }
        for clash in filter(clashes.get, clashes):
            raise InputError(
                f"knowledge contradicts itself: {names[a]} -> {names[b]} is required, but {clash}"
            )
    return Constraints(required, forbidden, tier, root)

"""An edge's evidence, in plain sentences."""

from collections.abc import Iterable

from causalnb.blocks.graph.features import Triple
from causalnb.blocks.graph.known import Known
from causalnb.blocks.graph.skeleton import PairTest
from causalnb.blocks.pair.verdict import chance_text
from causalnb.blocks.score import DirectionScore

CYCLE = "They are linked, but an arrow would close a cycle of surer arrows."
OPEN_ALONE = "The two blocks on their own leave the direction open."
OPPOSED = "They are linked, but the pair on its own and the rest of the graph point opposite ways."
CONTRADICTED = "The data on this pair point the other way."


def carried(source: str, target: str, roots: Iterable[str]) -> str:
    """A stated root shows the order of two of its effects."""
    root = " and ".join(roots)
    return (
        f"The effect of {root} seems to reach {target} through {source}: accounting for {source} "
        f"takes more from it than accounting for {target} takes from the effect on {source}."
    )


def collider(triple: Triple) -> str:
    """Two unlinked blocks meet in their effect."""
    (a, b), centre = triple.ends, triple.centre
    return (
        f"Both {a} and {b} go with {centre}, yet {centre} does not tie them to each other. "
        "That is the mark of a common effect."
    )


def runs_on(triple: Triple, target: str) -> str:
    """An effect passes through the centre of a triple."""
    [start], centre = set(triple.ends) - {target}, triple.centre
    return (
        f"The link of {start} to {target} vanishes once {centre} is accounted for, and {start} "
        f"seems to drive {centre}. So the effect runs on from {centre} to {target}."
    )


def asymmetry(source: str, target: str, score: DirectionScore) -> str:
    """The relation within the pair."""
    return (
        f"The data fit {source} acting on {target} better than the reverse "
        f"(a chance of {chance_text(score.chance)} from these two blocks alone)."
    )


def implied(source: str, target: str) -> str:
    """Only one direction keeps the graph free of cycles."""
    return f"Other arrows lead from {source} to {target}, so the reverse would close a cycle."


def stated(source: str, target: str, known: Known) -> str:
    """What the user said."""
    if known.requires((source, target)):
        return f"You stated that {source} drives {target}."
    if source in known.roots:
        return f"They are linked, and you stated that nothing drives {source}."
    return f"They are linked, and what you stated rules out {target} → {source}."


def undecided(doubt: str, remedy: str) -> str:
    """Why a link has no arrow, and what would give it one."""
    return f"They are linked, but {doubt}. {remedy.capitalize()}."


def unsure(source: str, target: str, chance: float) -> str:
    """A direction that has a ground, but too small a chance."""
    doubt = f"{source} → {target} has a chance of only {chance_text(chance)}"
    return undecided(doubt, "more samples or a stated order could settle it")


def unresolved(test: PairTest) -> str:
    """A link that may only be a path."""
    return f"Linked directly or through {' and '.join(test.given)}: the data cannot tell which."


def mostly_explained(test: PairTest) -> str:
    """How little of a link is direct."""
    return (
        f"The link is possibly indirect: with {' and '.join(test.given)} accounted for, "
        f"{test.left}."
    )

"""The fitted models of the default, which ``python -m training.genes`` writes."""

from collections.abc import Callable

from causalnb.statistics.model import Model, shipped

#: A model by its name. Training passes its own, so that it runs the code that users run.
Models = Callable[[str], Model]


def fitted(name: str) -> Model:
    """The shipped model of this name."""
    return shipped(__name__, f"{name}.json")

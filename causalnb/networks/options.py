"""The options that `orient` and `gene_network` share."""

from collections.abc import Mapping

from causalnb.measures.information import MAX_TRIPLE_BINS, estimator_options
from causalnb.options import Option

When = Mapping[str, tuple[str, ...]]

RESAMPLES = Option(
    "resamples", 0, "Reruns on 85% of the samples, which give `stability`.", int, low=0, high=1000
)


def olsen_options(when: When) -> tuple[Option, ...]:
    """The options of orientation by interaction information."""
    help_ = (
        "A triple is a collider if its interaction information is lower; by default from a null."
    )
    return (
        Option("theta", None, help_, float, low=-10, high=10, when=when),
        *estimator_options(MAX_TRIPLE_BINS, "fourth", when),
    )


def confidence_option(when: When) -> Option:
    """The cut-off of the default methods, which needs no new estimate."""
    help_ = "The least calibrated chance of being right that an arrow must have."
    return Option("confidence", 0.7, help_, float, low=0.0, high=1.0, when=when)

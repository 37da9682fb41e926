"""The options that `orient` and `gene_network` share."""

from collections.abc import Mapping

from causalnb.measures.information import MAX_TRIPLE_BINS, estimator_options
from causalnb.options import Option

When = Mapping[str, tuple[str, ...]]

RESAMPLES = Option(
    "resamples",
    0,
    "How often to repeat the analysis on 85% of the samples. An edge's stability is the "
    "share of repeats that find it.",
    int,
    low=0,
    high=1000,
)


def olsen_options(when: When) -> tuple[Option, ...]:
    """The options of orientation by interaction information."""
    help_ = (
        "How clearly two genes must act together on a third before both arrows point to it: "
        "their interaction information must be below this. Lower is stricter. By default it "
        "is set from the data."
    )
    return (
        Option("theta", None, help_, float, low=-10, high=10, when=when),
        *estimator_options(MAX_TRIPLE_BINS, "fourth", when),
    )


def confidence_option(when: When) -> Option:
    """The cut-off of the default methods, which needs no new estimate."""
    help_ = (
        "An arrow is drawn only if its chance of being right is at least this. A higher "
        "value gives fewer, surer arrows."
    )
    return Option("confidence", 0.7, help_, float, low=0.0, high=1.0, when=when)

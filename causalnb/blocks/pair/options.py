"""The options that `direction` and `block_graph` share, and the steps before either starts."""

from collections.abc import Mapping
from typing import Any

from causalnb.blocks.published.rules import RULES, VOTING_METHODS
from causalnb.blocks.published.sokolovska import sokolovska_options
from causalnb.blocks.sample import MIN_SAMPLES, Cleaned, clean
from causalnb.errors import InputError
from causalnb.options import Option
from causalnb.runtime.memory import require_memory
from causalnb.runtime.stages import stage
from causalnb.statistics.transform import PREVALENCE, TRANSFORM
from causalnb.tables.gather import READING, reading_of
from causalnb.tables.study import prepare

_BYTES_PER_VALUE = 90.0  # for its scores, ranks and transforms
METHOD = Option(
    "method",
    "auto",
    "How directions are found. auto is the recommended way: it weighs many signs, gives "
    "a chance, and can say undecided. drbm is the method of Sokolovska et al. 2019. The "
    "others are single published rules, for comparison.",
    choices=("auto", "drbm", *RULES),
)
TESTING = {"method": ("auto", *RULES)}
_VOTING = {"method": VOTING_METHODS}

CONFIDENCE = Option(
    "confidence",
    0.85,
    "An arrow is drawn only if its chance of being right is at least this. A higher "
    "value gives fewer, surer arrows.",
    float,
    low=0.5,
    high=1,
    when={"method": ("auto",)},
)

SHARED_OPTIONS = (
    *sokolovska_options({"method": ("drbm",)}),
    *(option for option in sokolovska_options(_VOTING) if option.name in ("components", "vote")),
    TRANSFORM,
    PREVALENCE,
    *READING,
)


def block_names(given: Any) -> list[str]:
    """Names as text; they must differ."""
    names = [str(name) for name in given]
    if len(set(names)) < len(names):
        raise InputError(f"each block needs a name of its own, not {names}")
    return names


def load(
    tables: dict[str, Any], covariates: Any, subjects: Any, options: Mapping[str, Any]
) -> Cleaned:
    """The user's tables, joined, encoded and transformed."""
    transforms = TRANSFORM.for_each(options["transform"], tables)
    how = {"covariates": covariates, "subjects": subjects} | reading_of(options)
    return _load(tables, how, transforms, options.get("prevalence", 0.0))


@stage
def _load(
    tables: dict[str, Any],
    how: dict[str, Any],
    transforms: dict[str, str],
    prevalence: float,
) -> Cleaned:
    study = prepare(tables, minimum=MIN_SAMPLES, **how)
    cells = sum(block.values.size for block in study.blocks.values())
    require_memory(_BYTES_PER_VALUE * cells, f"comparing {cells:,} values", "keep fewer columns")
    return clean(study, transforms, prevalence)

"""What a paper must say about a result: its assumptions, and a methods paragraph with citations."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from causalnb.analyses import COMMANDS, Analysis, analysis_called
from causalnb.results.base import Result
from causalnb.results.sweep import Sweep
from causalnb.tables.knowledge import Knowledge
from causalnb.version import __version__

_CITATION = re.compile(r"\[@([a-z0-9, ]+)\]")


def _analysis_of(result: Result) -> tuple[Analysis | None, list[dict[str, Any]]]:
    """The analysis and its options; of a sweep, the one that it repeats, with each method."""
    swept = isinstance(result, Sweep)
    name = result.options["function"] if swept else result.record.analysis
    if name not in COMMANDS:  # a sweep of the user's own function
        return None, []
    declared = analysis_called(name)
    fixed, grid = (result.options[k] for k in ("fixed", "grid")) if swept else (result.options, {})
    axes = {o.name: grid[o.name] for o in declared.options if o.choices and o.name in grid}
    return declared, [fixed | dict(zip(axes, v, strict=True)) for v in product(*axes.values())]


def _described(result: Result, declared: Analysis, options: Mapping[str, Any]) -> list[str]:
    # The first option chooses the method. Published ones stay; the default moves on.
    first = next(iter(declared.options))
    if result.version != __version__ and options.get(first.name, "auto") == "auto":
        return ["The default method was used, as the manual of that version describes it."]
    return declared.methods(options)


def methods(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers point to."""
    declared, variants = _analysis_of(result)
    options = result.options.get("fixed", result.options)
    sentences = (
        [s for each in variants for s in _described(result, declared, each)] if declared else []
    )
    cited: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        numbers = (cited.setdefault(key, len(cited) + 1) for key in match[1].split(", "))
        return f"[{', '.join(map(str, numbers))}]"

    what = f"{result.n:,} samples" if result.n else "the data"
    prepared = [str(step) for step in result.record.steps if not step.is_reading]
    known = statements(options.get("knowledge"))
    if len(known) > 10:
        known = [*known[:10], f"and {len(known) - 10:,} more"]
    settings = [f"{name} = {value}" for name, value in options.items() if _is_setting(value)]
    paragraph = [
        f"We analysed {what} with causalnb {result.version}.",
        *prepared,
        _CITATION.sub(numbered, " ".join(dict.fromkeys(sentences))),
        _sweep(result.options) if isinstance(result, Sweep) else "",
        f"We took as known: {'; '.join(known)}." if known else "",
        f"Settings: {', '.join([*settings, f'seed = {result.seed}'])}.",
    ]
    return " ".join(filter(None, paragraph)), [
        declared.citations[key] for key in cited
    ] if declared else []


def statements(known: Any) -> list[str]:
    """A Knowledge in the words that `Knowledge.parse` reads."""
    if not isinstance(known, Knowledge):
        return []
    lines = [f"{a} -> {b}" for a, b in known.required]
    lines += [f"{a} -/> {b}" for a, b in known.forbidden]
    lines += [f"roots: {name}" for name in known.roots]
    if known.tiers:
        lines.append("tiers: " + " < ".join(", ".join(map(str, tier)) for tier in known.tiers))
    return lines


def _is_setting(value: Any) -> bool:
    return isinstance(value, str | int | float | tuple | dict) and len(str(value)) < 200


def _sweep(options: Mapping[str, Any]) -> str:
    axes = [
        f"{name} ({len(values)} values from {values[0]} to {values[-1]})"
        if len(values) > 6
        else f"{name} ({', '.join(map(str, values))})"
        for name, values in options["grid"].items()
    ]
    runs, size = options["runs"], options["subsample"]
    text = f"The analysis was run {'once' if runs == 1 else f'{runs} times'}"
    text += f" for each combination of {' and '.join(axes)}" if axes else ""
    return text + (f", on random subsamples of {size:,} samples." if size else ".")


def assumptions(result: Result) -> list[str]:
    """What must hold for the result to mean what it says."""
    declared, variants = _analysis_of(result)
    lines = [
        "The data are observational. An arrow is a hypothesis to test by experiment, not proof.",
        "No unmeasured variable drives both ends of a link, and the samples were not selected on "
        "a common effect. Either can make a link that no change to the cause would act on.",
        "The samples are independent of each other, as far as the notes do not say "
        "otherwise, and come from one population.",
        "No edge means no evidence of one; a weak link can hide in a small study.",
    ]
    if declared is not None:
        lines += dict.fromkeys(line for each in variants for line in declared.assumptions(each))
    if getattr(result, "scored", False):
        lines.append(
            "The best setting was picked with the truth in hand, so its score is higher than "
            "that setting should be expected to reach on other data."
        )
    return lines

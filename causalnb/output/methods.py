"""What a paper must say about a result: its assumptions, and a methods paragraph with citations."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from causalnb.output.references import REFERENCES
from causalnb.results.base import Result
from causalnb.tables.knowledge import Knowledge

_PREPARATION = re.compile(r"[Aa]djust|\blog|subject")  # the notes that a paper must repeat
_CITATION = re.compile(r"\[@([a-z0-9, ]+)\]")

_ASYMMETRIES = {
    "trace": "the trace condition [@trace]",
    "igci": "information-geometric causal inference [@igci]",
    "reci": "the comparison of regression errors [@reci]",
    "anm": "additive noise models [@anm]",
    "lsnm": "location-scale noise models [@lsnm]",
    "cure": "unsupervised inverse regression [@cure]",
}
_SKELETONS = {
    "aracne": "ARACNE [@aracne]",
    "clr": "CLR [@clr]",
    "mrnet": "MRNET [@mrnet]",
    "mrnetb": "MRNETB [@mrnetb]",
}
_ORDERS = {
    "rand": "in random order",
    "max": "from the most negative value up",
    "avg": "in the order of the mean value of the triples with the same centre",
}
_ON_BLOCKS, _ON_GENES = ("direction", "block_graph"), ("gene_network", "orient")
_CAVEATS = {
    "auto": "Probabilities are calibrated on public pairs of blocks whose directions are "
    "model-labelled. They hold only as far as these data are like those.",
    "drbm": "The cause's distribution says nothing about the mechanism. On real pairs this rule "
    "is right about as often as a coin, so its arrows should not be relied on.",
    "single": "The data follow the model behind this one rule. Its score is not a probability.",
    "genes": "Confidence is calibrated on simulated networks. On measured expression, fewer "
    "arrows may be right than it says.",
    "poster": "Every dependence and independence in the data comes from the network's structure. "
    "The arrows depend on the threshold, and have no calibrated confidence.",
}


def _analysis_of(result: Result) -> tuple[str, dict[str, Any]]:
    """The analysis and its options; of a sweep, those of the analysis that it repeats."""
    if result.record.analysis != "sweep":
        return result.record.analysis, result.options
    return result.options["function"], result.options["fixed"]


def methods(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers point to."""
    analysis, options = _analysis_of(result)
    grid = result.options["grid"] if result.record.analysis == "sweep" else {}
    sentences = []
    # A sweep may have run several methods, and the paragraph must name each.
    for method, order in product(grid.get("method", [None]), grid.get("order", [None])):
        chosen = options | {k: v for k, v in (("method", method), ("order", order)) if v}
        if analysis in _ON_BLOCKS:
            sentences += _blocks(analysis, chosen)
        elif analysis in _ON_GENES:
            sentences += _genes(analysis, chosen)
    cited: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        numbers = (cited.setdefault(key, len(cited) + 1) for key in match[1].split(", "))
        return f"[{', '.join(map(str, numbers))}]"

    what = f"{result.n:,} samples" if result.n else "the data"
    prepared = [note for note in result.notes if _PREPARATION.search(note)]
    known = statements(options.get("knowledge"))
    if len(known) > 10:
        known = [*known[:10], f"and {len(known) - 10:,} more"]
    settings = [f"{name} = {value}" for name, value in options.items() if _is_setting(value)]
    paragraph = [
        f"We analysed {what} with causalnb {result.version}.",
        *prepared,
        _CITATION.sub(numbered, " ".join(dict.fromkeys(sentences))),
        _sweep(result.options) if result.record.analysis == "sweep" else "",
        f"We took as known: {'; '.join(known)}." if known else "",
        f"Settings: {', '.join([*settings, f'seed = {result.seed}'])}.",
    ]
    return " ".join(filter(None, paragraph)), [REFERENCES[key] for key in cited]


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


def _blocks(analysis: str, options: Mapping[str, Any]) -> list[str]:
    method = options.get("method", "auto")
    if method == "drbm":
        source = "counts" if options.get("estimator") == "counts" else "deep Boltzmann machines"
        return [
            "Each block was reduced to binned principal components, whose marginal and conditional "
            f"distributions were estimated from {source}. For each pair of components, the one "
            "whose distribution had the smaller distance correlation [@dcor] with the other's "
            "conditional distribution was taken as the cause, and the pairs voted [@sokolovska]."
        ]
    sentences = ["Dependence was tested on normal scores, by a combination of kernel tests."]
    if analysis == "block_graph":
        sentences.append(
            "Pairs without evidence of dependence were removed with the false discovery rate "
            "controlled, as were pairs that other blocks explained [@spirtes]."
        )
    if method == "auto":
        sentences.append(
            "Asymmetries between the two directions, among them the trace condition [@trace], "
            "information geometry [@igci], regression errors [@reci], and additive [@anm] and "
            "location-scale noise [@lsnm], were combined by a model that was fitted beforehand to "
            "simulated pairs and to public ones [@pairs]."
        )
    elif method in _ASYMMETRIES:
        voted = "" if method == "trace" else ", in a vote over principal components [@sokolovska]"
        sentences.append(f"Direction was judged by {_ASYMMETRIES[method]}{voted}.")
    if method == "auto" and analysis == "block_graph":
        sentences.append(
            "Belief propagation combined this with any stated knowledge and with the interaction "
            "information of unshielded triples [@olsen]. Arrows were drawn, the surest first, if "
            "their confidence reached the set level and they closed no cycle."
        )
    elif method == "auto":
        sentences.append(
            "The direction was left undecided if its calibrated probability was low, if it was "
            "unstable under resampling, if a hidden common cause was likely, or if the data were "
            "unlike those that the model was fitted to."
        )
    return sentences


def _genes(analysis: str, options: Mapping[str, Any]) -> list[str]:
    method = options.get("method", "auto")
    order = options.get("order", "auto") if analysis == "orient" else options.get("order", "avg")
    sentences = []
    if analysis == "orient":
        sentences.append("The skeleton of the network was given, and only its edges were oriented.")
    elif method in _SKELETONS:
        sentences.append(f"Genes were linked by {_SKELETONS[method]} on their mutual information.")
    if (order if analysis == "orient" else method) == "auto":
        sentences.append(
            "Candidate arrows were judged by a model that was fitted beforehand to simulated "
            "networks. It weighs a search over linear acyclic graphs, partial correlations, "
            "colliders [@spirtes, olsen], the shape of each dependence and the genes' numbers of "
            "targets. An arrow was drawn where its calibrated confidence reached the set level."
        )
    elif order in _ORDERS:
        sentences += [
            "An unshielded triple was oriented as a collider if its interaction information was "
            "below a threshold, which came from a permutation null unless theta was set [@olsen].",
            f"With order = {order}, triples were taken {_ORDERS[order]}.",
        ]
    return sentences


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
    analysis, options = _analysis_of(result)
    lines = [
        "The data are observational. An arrow is a hypothesis to test by experiment, not proof.",
        "No unmeasured variable drives both ends of a link, and the samples were not selected on "
        "a common effect. Either can make a link that no change to the cause would act on.",
        "The samples are independent of each other, unless the notes say that subjects were "
        "allowed for, and come from one population.",
        "No edge means no evidence of one; a weak link can hide in a small study.",
    ]
    if analysis in _ON_BLOCKS:
        lines.append("Influence between blocks runs one way, without feedback.")
        method = options.get("method", "auto")
        lines.append(_CAVEATS.get(method, _CAVEATS["single"]))
    elif analysis in _ON_GENES:
        lines.append("The measured level of a gene stands for its activity.")
        by_model = options.get("order" if analysis == "orient" else "method", "auto") == "auto"
        lines.append(_CAVEATS["genes" if by_model else "poster"])
        if analysis == "orient":
            lines.append("The given skeleton is right: a missing edge can pass for a collider.")
    if getattr(result, "scored", False):
        lines.append(
            "The best setting was picked with the truth in hand, so its score is higher than "
            "that setting should be expected to reach on other data."
        )
    return lines

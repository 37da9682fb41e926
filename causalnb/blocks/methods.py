"""What a paper must say about an analysis of blocks."""

from collections.abc import Mapping
from typing import Any

from causalnb.citations import COMMON

CITATIONS = COMMON | {
    "sokolovska": "Sokolovska N, Clément K, Zucker J-D. Revealing causality between heterogeneous "
    "data sources with deep restricted Boltzmann machines. Information Fusion 50:139–147, 2019.",
    "dcor": "Székely GJ, Rizzo ML, Bakirov NK. Measuring and testing dependence by correlation of "
    "distances. Annals of Statistics 35(6):2769–2794, 2007.",
    "trace": "Janzing D, Hoyer PO, Schölkopf B. Telling cause from effect based on "
    "high-dimensional observations. ICML, 2010.",
    "igci": "Janzing D, Mooij J, Zhang K, et al. Information-geometric approach to inferring "
    "causal directions. Artificial Intelligence 182–183:1–31, 2012.",
    "reci": "Blöbaum P, Janzing D, Washio T, Shimizu S, Schölkopf B. Cause-effect inference by "
    "comparing regression errors. AISTATS, 2018.",
    "anm": "Hoyer PO, Janzing D, Mooij J, Peters J, Schölkopf B. Nonlinear causal discovery with "
    "additive noise models. Advances in Neural Information Processing Systems 21:689–696, 2009.",
    "lsnm": "Immer A, Schultheiss C, Vogt JE, Schölkopf B, Bühlmann P, Marx A. On the "
    "identifiability and estimation of causal location-scale noise models. ICML, "
    "PMLR 202:14316–14332, 2023.",
    "cure": "Sgouritsa E, Janzing D, Hennig P, Schölkopf B. Inference of cause and effect with "
    "unsupervised inverse regression. AISTATS, 2015.",
    "pairs": "Mooij JM, Peters J, Janzing D, Zscheischler J, Schölkopf B. Distinguishing cause "
    "from effect using observational data: methods and benchmarks. JMLR 17(32), 2016.",
}
_ASYMMETRIES = {
    "trace": "the trace condition [@trace]",
    "igci": "information-geometric causal inference [@igci]",
    "reci": "the comparison of regression errors [@reci]",
    "anm": "additive noise models [@anm]",
    "lsnm": "location-scale noise models [@lsnm]",
    "cure": "unsupervised inverse regression [@cure]",
}
_CAVEATS = {
    "auto": "Probabilities are calibrated on public pairs of blocks whose directions are "
    "model-labelled. They hold only as far as these data are like those, and are too high where "
    "the cause has more distinct values and more correlation among its columns than the effect.",
    "drbm": "The cause's distribution says nothing about the mechanism. On real pairs this rule "
    "is right about as often as a coin, so its arrows should not be relied on.",
    "single": "The data follow the model behind this one rule. Its score is not a probability.",
}


def methods(options: Mapping[str, Any], graph: bool = False) -> list[str]:
    """The method for a pair of blocks, or for a `graph` of them."""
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
    if graph:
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
    if method == "auto":
        sentences.append(
            "Asymmetry gave an arrow only if it lay in the relation between the blocks, was stable "
            "under resampling, and a hidden common cause was not likely."
        )
    if method == "auto" and graph:
        sentences.append(
            "Belief propagation combined this with any stated knowledge, with which of two blocks "
            "carried the effect of a stated root to the other, and with how the dependence of two "
            "unlinked blocks changed given their common neighbour [@olsen]. Arrows were drawn, the "
            "surest first, if their confidence reached the set level and they closed no cycle."
        )
    return sentences


def assumptions(options: Mapping[str, Any]) -> list[str]:
    """What the method takes for granted."""
    caveat = _CAVEATS.get(options.get("method", "auto"), _CAVEATS["single"])
    return ["Influence between blocks runs one way, without feedback.", caveat]

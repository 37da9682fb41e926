"""What a paper must say about a gene network."""

from collections.abc import Mapping
from typing import Any

from causalnb.citations import COMMON

CITATIONS = COMMON | {
    "aracne": "Margolin AA, Nemenman I, Basso K, et al. ARACNE: an algorithm for the "
    "reconstruction of gene regulatory networks in a mammalian cellular context. "
    "BMC Bioinformatics 7(Suppl 1):S7, 2006.",
    "clr": "Faith JJ, Hayete B, Thaden JT, et al. Large-scale mapping and validation of "
    "Escherichia coli transcriptional regulation from a compendium of expression profiles. "
    "PLoS Biology 5(1):e8, 2007.",
    "mrnet": "Meyer PE, Kontos K, Lafitte F, Bontempi G. Information-theoretic inference of large "
    "transcriptional regulatory networks. EURASIP Journal on Bioinformatics and Systems Biology "
    "2007:79879, 2007.",
    "mrnetb": "Meyer PE, Marbach D, Roy S, Kellis M. Information-theoretic inference of gene "
    "networks using backward elimination. International Conference on Bioinformatics and "
    "Computational Biology, 2010.",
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
_GRAPH = (
    "Linear acyclic graphs were sampled, and their arrows judged by a model that was fitted "
    "beforehand to simulated networks. It weighs partial correlations, colliders "
    "[@spirtes, olsen], the shape of each dependence and the genes' numbers of targets."
)
_REGULONS = (
    "Where that graph missed correlations, or a factor analysis explained them as well, pairs were "
    "scored instead by logistic models fitted beforehand to measured expression. They weigh "
    "whitened correlations, ridge and elastic-net regressions on the regulators and each "
    "regulator's estimated activity, shared among closely co-expressed genes, and, if given, "
    "the responses to perturbations and a kernel regression on the prior network."
)
_ARROWS = (
    "An arrow was drawn where its confidence reached the set level and the study's design, the "
    "graph's structure or an asymmetry showed its direction."
)
_CAVEATS = {
    "default": "Where hidden drivers explain the correlations, confidence is calibrated on "
    "measured expression, mostly of microbes, and holds among regulators and targets that "
    "references cover. Where a graph among the genes explains them, it is calibrated on simulated "
    "networks.",
    "oriented": "Confidence is calibrated on simulated networks. On measured expression, "
    "fewer arrows may be right than it says.",
    "published": "Every dependence and independence in the data comes from the network's "
    "structure. The arrows depend on the threshold, and have no calibrated confidence.",
}


def methods(options: Mapping[str, Any], given: bool = False) -> list[str]:
    """The method of a whole network, or of orienting a `given` skeleton."""
    method = options.get("method", "auto")
    order = options.get("order", "auto") if given else options.get("order", "avg")
    sentences = []
    if given:
        sentences.append("The skeleton of the network was given, and only its edges were oriented.")
    elif method in _SKELETONS:
        sentences.append(f"Genes were linked by {_SKELETONS[method]} on their mutual information.")
    if (order if given else method) == "auto":
        sentences += [_GRAPH, *[_REGULONS] * (not given), _ARROWS]
    elif order in _ORDERS:
        sentences += [
            "An unshielded triple was oriented as a collider if its interaction information was "
            "below a threshold, which came from a permutation null unless theta was set [@olsen].",
            f"With order = {order}, triples were taken {_ORDERS[order]}.",
        ]
    return sentences


def assumptions(options: Mapping[str, Any], given: bool = False) -> list[str]:
    """What the method takes for granted."""
    default = options.get("order" if given else "method", "auto") == "auto"
    return [
        "The measured level of a gene stands for its activity.",
        _CAVEATS["published" if not default else "oriented" if given else "default"],
        *["The given skeleton is right: a missing edge can pass for a collider."] * given,
    ]

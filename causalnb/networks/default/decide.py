"""From the default's chances to a graph."""

import numpy as np

from causalnb.networks import wording
from causalnb.networks.default.estimate import GATE, MOST_CONFIDENCE, Beliefs, named_regulators
from causalnb.networks.default.grounds import Grounds, design_evidence
from causalnb.networks.default.perturbations import CLEAR
from causalnb.networks.genes import Genes
from causalnb.networks.links import edges_at, known_evidence, report
from causalnb.networks.stability import Network
from causalnb.results.edges import DESIGN

_DESCRIBED = 2000  # pairs beyond the edges, for `top`


def decide(genes: Genes, beliefs: Beliefs, confidence: float, given: bool) -> Network:
    """An arrow where its chance reaches `confidence` and it has a ground; else perhaps a link."""
    links, chance = beliefs.links, np.minimum(beliefs.chance, MOST_CONFIDENCE)
    linked = given | (beliefs.linked >= max(confidence, 1e-9))
    chance[links.required | (links.settled & given)] = 1
    leads = (chance > chance[links.twin] + 1e-3) | (links.settled & (chance > 0))
    likely = linked & leads & (chance >= confidence)
    # A list of regulators says which way a regulation would run, not that a link is one.
    stated = links.settled & linked & (likely | (links.at < genes.regulators)) | links.required
    design = design_evidence(genes, beliefs)
    why = np.where((design != "") & ~links.required, design, known_evidence(genes, links))
    grounds = Grounds(genes, beliefs, linked, likely)
    by_design = np.flatnonzero(stated | (likely & (design != "")))
    grounds.add(by_design, DESIGN, why[by_design])
    grounds.colliders()
    grounds.propagation()
    if given:
        grounds.forks()
        grounds.propagation()
        grounds.shapes()
        grounds.propagation()
    arrows, evidence = grounds.drawn, np.full(len(links), wording.OPEN, object)
    evidence[likely], evidence[~beliefs.explained] = wording.GROUNDLESS, wording.HIDDEN_DRIVER
    evidence[arrows] = grounds.evidence[arrows]
    columns = _columns(genes, beliefs) | {"confidence": chance, "evidence": evidence}
    edges = report(genes, links, arrows, linked, chance, ground=grounds.ground, **columns)
    edges = edges.sort_values(
        "confidence", ascending=False, kind="stable", key=lambda x: x.round(3), ignore_index=True
    )
    best = np.flatnonzero(leads & ~linked)
    best = best[np.argsort(-chance[best], kind="stable")[:_DESCRIBED]]
    shown = why != ""
    columns["evidence"] = np.where(shown, why, wording.CANDIDATE)
    candidates = edges_at(
        genes, links, best, directed=shown, ground=np.where(shown, DESIGN, ""), **columns
    )
    extras = {
        "candidates": candidates,
        "modules": beliefs.modules,
        "activities": beliefs.activities,
    }
    return Network(
        edges, beliefs.scores, beliefs.notes, _why_empty(genes, beliefs, confidence), extras
    )


def _columns(genes: Genes, beliefs: Beliefs) -> dict[str, np.ndarray]:
    """A correlation's sign says little about activation or repression, so `sign` ignores it."""
    links = beliefs.links
    r = beliefs.signal.correlation(links.at, links.other).astype(float)
    sign, columns = np.zeros(len(links), int), {}
    if genes.prior is not None:
        sources, targets, signs = genes.prior.arrows()
        halves = links.find(targets, sources)
        sign[halves] = signs
        columns["in_prior"] = np.isin(np.arange(len(links)), halves)
    # The source's own level tells a knock-out from an induction.
    shown = (np.abs(beliefs.response) > CLEAR) & (np.abs(beliefs.own_response) > CLEAR / 2)
    sign[shown] = np.sign(beliefs.response * beliefs.own_response)[shown]
    return {"strength": np.abs(r), "correlation": r, "sign": sign} | columns


def _why_empty(genes: Genes, beliefs: Beliefs, confidence: float) -> str:
    if not beliefs.dependent:
        return f"no two genes are correlated beyond chance (false discovery rate {GATE})"
    advice = "lower it, or see top()" if named_regulators(genes).any() else "see top() and modules"
    return f"no edge reaches a confidence of {confidence:g}; {advice}"

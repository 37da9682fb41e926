"""The models that judge regulons. They see measured expression only.

Labels come from incomplete references, so only pairs whose regulator and target both occur in the
reference count (DREAM5's mask). Every set weighs about the same.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from causalnb.networks.default import prior as priors
from causalnb.networks.default.perturbations import responses_of
from causalnb.networks.default.profiles import profiles_of
from causalnb.networks.default.ranking import Ranking, regulon_chances
from causalnb.networks.default.regulons import Regulons
from causalnb.networks.default.signal import levels_of
from causalnb.networks.design import prior_among
from causalnb.networks.genes import load_genes
from causalnb.results.pairs import as_pairs
from causalnb.statistics.model import train
from training.gene_graphs import stacked
from training.gene_sets import MICROBES, ORGANISMS, half_of_the_genes, measured, shuffled

ENOUGH_EDGES = 300  # a set with fewer weighs less


class Case:
    """A measured set, as far as it can be prepared without a model."""

    def __init__(self, name):
        self.data = data = measured(name)
        self.microbe = ORGANISMS[name] in MICROBES
        self.genes = genes = load_genes(
            data.expression,
            data.regulators,
            None,
            None,
            None,
            {},
            lambda *_: 0,
            perturbed=data.perturbed,
        )
        levels = levels_of(genes)
        self.profiles, self.responses = profiles_of(levels), responses_of(genes, levels)
        self.all = np.arange(genes.regulators)
        self.regulons = Regulons.of(self.profiles, self.all)
        self.unlisted = Regulons.of(self.profiles, np.arange(len(genes)))
        sources, targets, _ = self.prior(data.truth).arrows()
        self.truth = np.zeros((len(genes), genes.regulators), bool)
        self.truth[targets, sources] = True
        self.known = self.truth.any(axis=0) & self.truth.any(axis=1)[:, None]
        self.known[self.all, self.all] = False
        self.weight = min(1, self.truth.sum() / ENOUGH_EDGES)

    def prior(self, edges):
        return prior_among(as_pairs(edges, "prior"), self.genes.names, self.genes.regulators)[0]


case_of = cache(Case)


def examples(features, truth, known, score, weight, *, top=None, balanced=False):
    """The known pairs, of which the false ones with a low `score` are thinned.

    Users read the top of a ranking, so with `top` the pairs below that share count for little.
    `balanced` gives all sets one base rate, which a model that only ranks should not have to learn.
    """
    rng, labels, score = (
        np.random.default_rng(0),
        truth[known],
        np.broadcast_to(score, known.shape)[known],
    )
    high = score >= np.quantile(score, 1 - (top or 0.02))
    kept = np.where(labels, 1, np.minimum(1, 2000 / np.where(high, high.sum(), (~high).sum())))
    kept[[score.argmin(), score.argmax()]] = 1  # the ranges must cover all pairs
    kept[score >= np.sort(score)[-min(500, len(score))]] = 1
    some = np.flatnonzero(rng.random(len(kept)) < kept)
    labels, weights = labels[some], np.where(high | (top is None), 1, 0.01)[some] / kept[some]
    weights *= 100 * weight / max(weights[labels].sum(), 1)
    if balanced:
        weights[~labels] *= 2000 * weight / weights[~labels].sum()
    rows = tuple(each[some] for each in np.nonzero(known))
    return {k: np.broadcast_to(x, known.shape)[rows] for k, x in features.items()}, labels, weights


def fit_regulon_models(without=None):
    """The models by name, fitted without the sets of one organism."""
    cases = [case_of(name) for name, organism in ORGANISMS.items() if organism != without]
    microbes, models = [case for case in cases if case.microbe], {}

    def fit(name, parts):
        models[name] = train(*stacked(parts))

    def ranking(case, features, score, top=None):
        return examples(
            features, case.truth, case.known, score, case.weight, top=top, balanced=True
        )

    found = ((case, case.regulons.measures(case.all)) for case in microbes)
    fit("regulon_fit", (ranking(case, x, sum(x.values())) for case, x in found))
    found = ((case, case.regulons.features(case.all, models.get)) for case in microbes)
    fit("regulon_score", (ranking(case, x, x["fit to the regulon"], 0.1) for case, x in found))
    fit("regulon_listed", (listed_examples(case, models) for case in cases))
    fit("regulon_unlisted", (unlisted_examples(case, models) for case in cases))
    alone = {
        case: regulon_chances(case.regulons, models.get, case.genes.effective, "regulon_listed")
        for case in cases
    }
    fit(
        "perturbation",
        (perturbed_examples(case, alone[case]) for case in cases if case.responses),
    )
    parts = [prior_examples(case, alone[case]) for case in cases]
    for name in parts[0]:
        fit(name, (part for each in parts for part in each[name]))
    return models


def best_pairs(features, truth, known, score, weight):
    """Examples for a calibration. Each set weighs the same, and mostly by the pairs that users
    read: the best 300 of the run, whether known or not."""
    place = score.size - np.sort(score, axis=None).searchsorted(score)
    worth = np.select([place <= 300, place <= 1500, place <= score.size / 20], [1, 0.3, 0.01], 1e-4)
    kept = np.minimum(1, np.where(truth, 1500, 300) / place)
    kept[(score == score[known].min())] = 1  # the ranges must cover all pairs
    some = known & (np.random.default_rng(0).random(score.shape) < kept)
    weights = worth[some] / kept[some]
    weights *= 300 * weight / max(weights.sum(), 150)
    found = {name: np.broadcast_to(x, known.shape)[some] for name, x in features.items()}
    return found, truth[some], weights


def listed_examples(case, models):
    ranking = Ranking.of(case.regulons, case.all, models.get, case.genes.effective)
    features = ranking.features(slice(None))
    return best_pairs(features, case.truth, case.known, ranking.scores, case.weight)


def unlisted_examples(case, models):
    """Without a list any gene may be the source, and few are regulators."""
    size = len(case.genes)
    block = np.arange(size)[:: -(-size // 400)]
    ranking = Ranking.of(case.unlisted, block, models.get, case.genes.effective)
    truth, listed = np.zeros((size, len(block)), bool), block < case.genes.regulators
    truth[:, listed] = case.truth[:, block[listed]]
    known = case.truth.any(axis=1)[:, None] & (np.arange(size)[:, None] != block)
    features, weight = ranking.features(slice(None)), case.weight * truth.any()
    return best_pairs(features, truth, known, ranking.scores, weight)


def perturbed_examples(case, alone):
    sources = case.responses.sources
    features = case.responses.features(case.profiles, alone[:, sources])
    truth, known = case.truth[:, sources], case.known[:, sources]
    size = np.abs(case.responses.z)
    return best_pairs(features, truth, known, size, min(1, truth.sum() / ENOUGH_EDGES))


@cache
def trial_priors(case):
    """Parts of the reference as priors, sound and spoilt: (votes, whether sound, weight)."""
    rng, truth = np.random.default_rng(0), case.data.truth
    halves = [truth[truth["target"].isin(half_of_the_genes(case.data, k))] for k in (0, 1)]
    half, few = truth.sample(frac=0.5, random_state=0), truth.sample(20, random_state=0)
    genes = case.genes.names[case.truth.any(axis=1)]
    # Curated priors are mostly right; one of these has three wrong edges in ten.
    sound = [*halves, half, few, shuffled(half, "target", rng, 0.3, genes)]
    spoilt = [
        shuffled(halves[0], "target", rng),
        shuffled(few, "target", rng, 1, genes),
    ]
    return [
        (
            priors.votes_of(prior, case.profiles, case.truth),
            place < len(sound),
            0.04 if edges is few else 0.2,
        )
        for place, edges in enumerate(sound + spoilt)
        if len(edges) and len((prior := case.prior(edges)).arrows()[0])
    ]


def prior_examples(case, alone):
    """Examples for the models of a prior."""
    rng = np.random.default_rng(0)
    parts = {f"prior_{name}": [] for name in ("trust", "support", "new", "sizes", "listed")}
    for cast, sound, share in trial_priors(case):
        votes, weight = replace(cast, alone=alone[:, cast.sources]), share * case.weight
        trials = [(votes, sound, 1.0)]
        if sound:  # the same sets of targets, each under another regulator's name
            orders = (rng.permutation(len(votes.sources)) for _ in range(8))
            trials += [(replace(votes, listed=votes.listed[:, k]), False, 0.06) for k in orders]
        for trial, label, count in trials:
            tests = {name: np.array([x]) for name, x in trial.tests().items()}
            parts["prior_trust"].append((tests, np.array([label]), np.array([20 * count])))
            if case.microbe:  # elsewhere even a sound prior leaves no trace in expression
                parts["prior_support"].append((tests, np.array([label]), np.array([50 * count])))
        if sound:
            features, listed = votes.features(slice(None)), votes.listed
            right, new = case.truth[:, votes.sources], case.known[:, votes.sources] & ~listed
            if new.any():
                some = partial(examples, truth=right, known=new, weight=weight, top=0.1)
                parts["prior_new"].append(some(features, score=votes.votes))
                sizes = priors.size_features(features)
                parts["prior_sizes"].append(some(sizes, score=sum(sizes.values())))
            weights = np.full(listed.sum(), 100 * weight / listed.sum())
            parts["prior_listed"].append(
                (priors.listed_features(features, listed), right[listed], weights)
            )
    return parts

"""What a prior network adds: a gene that behaves like a regulator's known targets is likely one.

The prior is first put to the test, so that a wrong one costs little.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from causalnb.kernels.partners import row_products
from causalnb.networks.default.features import Named
from causalnb.networks.default.models import Models
from causalnb.networks.default.profiles import Profiles, unit
from causalnb.networks.default.regulons import ridge_rows, spread
from causalnb.networks.design import Prior
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.tasks import ordered_tasks, run_tasks, spans
from causalnb.tables.order import standardise

_MOST_KNOWN = 3000  # targets in one regression; more are split, and the predictions averaged
_SHARPNESS, _NOISE = 2.5, 0.2
_LEAST_KNOWN = 150
_SLIGHT = 0.1  # a resemblance that chance gives
_FOLLOWING = 1.3  # by how much a sound regulon follows its regulator, per unit of resemblance
_CELLS = 10**6


@dataclass(frozen=True)
class Votes:
    """Matrices with a row per gene and a column per regulator of the prior that may be a source."""

    sources: np.ndarray
    known: np.ndarray  # the genes that vote
    listed: np.ndarray  # the prior has the edge
    votes: np.ndarray  # that, as predicted from the other genes' edges
    pooled: np.ndarray  # the same, averaged with the gene's closest genes
    activity: np.ndarray  # ridge weights on the mean patterns of the regulators' known targets
    alone: np.ndarray  # the chance without the prior
    resemblance: float  # the correlation of the known genes' edges with their votes

    @property
    def idle(self) -> float:
        """From 0 to 1: the votes say no more than the number of each regulator's targets."""
        return float(np.exp(-((max(self.resemblance, 0) / _SLIGHT) ** 2)))

    def features(self, rows: slice) -> Named:
        """For these targets."""
        listed, sizes = self.listed[rows], self.listed.sum(axis=0)
        return {
            "chance without the prior": logit(self.alone[rows].clip(1e-6, 0.99)),
            "vote of similar genes": np.log(np.maximum(self.votes[rows], 0) + 0.01),
            "strong vote": self.votes[rows],
            "vote for the target's operon": np.log(self.pooled[rows] + 0.01),
            "weight of the regulator's activity": self.activity[rows],
            "share of known targets": np.log((sizes + 0.5) / len(self.known)),
            "the target's other known regulators": np.log1p(listed.sum(axis=1)[:, None] - listed),
        }

    def tests(self) -> Named:
        """Whether known targets follow their regulators as far as their resemblance demands.

        Under wrong names `follow` is a standard normal number, however sound the sets of targets.
        """
        known, sizes = self.known, self.listed.sum(axis=0)
        scores = np.log(self.alone + 1e-6)
        scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-6)
        scores[self.sources, np.arange(len(sizes))] = 0
        fits = self.listed[known].T.astype(np.float32) @ scores[known]  # of each set to each name
        rank = (np.sum(fits < fits.diagonal()[:, None], axis=1) + 0.5) / len(sizes)
        weight = np.log1p(sizes)
        follow = weight @ ndtri(rank) / np.linalg.norm(weight)
        expected = _FOLLOWING * max(self.resemblance, 0) * weight.sum() / np.linalg.norm(weight)
        return {
            "right names against wrong ones": np.arcsinh(expected * (follow - expected / 2)),
            "targets follow their own regulators": np.arcsinh(follow),
            "targets resemble each other": 1 - self.idle,
            "they do not, in a large prior": self.idle * np.log(sizes.sum()),
        }


def votes_of(prior: Prior, profiles: Profiles, alone: np.ndarray) -> Votes:
    """`alone` has the chances without the prior, with a column per possible source."""
    sources, targets, signs = prior.arrows()
    used, column = np.unique(sources, return_inverse=True)
    signed = np.zeros((len(alone), len(used)), np.float32)
    signed[targets, column] = np.where(signs == 0, 1, signs)
    listed, known = signed != 0, np.unique(targets)
    # A small prior also needs genes that are no targets, or every gene would pass for one.
    others = np.linspace(0, len(alone) - 1, max(0, _LEAST_KNOWN - len(known))).astype(int)
    known = np.union1d(known, others)
    count = -(-len(known) // _MOST_KNOWN)
    votes = np.zeros_like(signed)
    parts = [known[start::count] for start in range(count)]
    found = ordered_tasks(_predicted, parts, profiles, listed, label="prior", local=True)
    for part, (predicted, left_out) in zip(parts, found, strict=True):
        predicted[part] = left_out
        votes += predicted / count
    with one_blas_thread():
        own = np.abs(profiles.pooled @ ridge_rows(unit(signed.T @ profiles.pooled)).T)
    edges, beyond = (x[known] - listed[known].mean(axis=0) for x in (listed, votes))
    resemblance = float(np.mean(edges * beyond) / (spread(edges) * spread(beyond)))
    pooled = profiles.pooling @ np.maximum(votes, 0)
    return Votes(used, known, listed, votes, pooled, own / spread(own), alone[:, used], resemblance)


def _predicted(known: np.ndarray, profiles: Profiles, listed: np.ndarray) -> tuple[np.ndarray, ...]:
    """Kernel ridge regression of the edges into `known` genes: the prediction for every gene, and
    for each known one with itself left out."""
    from scipy.linalg import inv

    views = np.hstack([profiles.pooled, profiles.flat]) / np.float32(np.sqrt(2))

    def likeness(rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(_SHARPNESS * (rows @ views[known].T - 1)))

    edges = listed[known].astype(np.float32)
    share = edges.mean(axis=0)
    inverse = inv(likeness(views[known]) + _NOISE * np.eye(len(known), dtype=np.float32))
    weights = inverse @ (edges - share)
    pieces = spans(len(views), 1 + 4 * _CELLS // len(known))
    predicted = run_tasks(lambda span: likeness(views[slice(*span)]) @ weights, pieces, local=True)
    return np.vstack(predicted) + share, edges - weights / inverse.diagonal()[:, None]


def add_prior(votes: Votes, models: Models, chances: np.ndarray, perturbed: np.ndarray) -> float:
    """Revise `chances`, and return how far the data support the prior's own edges.

    Its votes on new edges need less: with shuffled targets they are merely idle.
    """
    with one_blas_thread():
        tests = votes.tests()
    trust, support = (
        float(models(name).chance(tests)) for name in ("prior_trust", "prior_support")
    )

    support *= trust  # an edge needs both a sound set of targets and the right name over it

    def some(span: tuple[int, int]) -> np.ndarray:
        rows = slice(*span)
        features, listed = votes.features(rows), votes.listed[rows]
        log_odds = (1 - votes.idle) * models("prior_new").log_odds(features)
        log_odds += votes.idle * models("prior_sizes").log_odds(size_features(features))
        log_odds[listed] = models("prior_listed").log_odds(listed_features(features, listed))
        # Averaging log odds, and not chances, keeps a doubted prior from swamping the ranking.
        alone = features["chance without the prior"]
        weight = np.where(listed, support, trust)
        return np.asarray(expit(weight * log_odds + (1 - weight) * alone), np.float32)

    pieces = spans(len(votes.listed), 1 + _CELLS // len(votes.sources))
    # A regulator that a broad prior does not name has few targets, unless an experiment shows them.
    untested = ~np.isin(np.arange(chances.shape[1]), perturbed)
    chances /= 1 + 2 * trust * untested * len(votes.sources) / chances.shape[1]
    chances[:, votes.sources] = np.vstack(run_tasks(some, pieces, local=True))
    chances[votes.sources, votes.sources] = 0
    return support


def size_features(features: Named) -> Named:
    """The features that owe nothing to which genes the prior names as targets."""
    return {name: features[name] for name in ("chance without the prior", "share of known targets")}


def listed_features(features: Named, listed: np.ndarray) -> Named:
    """Of the edges that the prior has: the features that the edge itself does not enter."""
    names = "chance without the prior", "vote of similar genes", "share of known targets"
    return {name: np.broadcast_to(features[name], listed.shape)[listed] for name in names}


def activities(prior: Prior, levels: np.ndarray) -> np.ndarray:
    """Each regulator's standardised activity in each sample, by ridge regression of the samples'
    expression on the prior. An edge of unknown sign takes that of the target's correlation with
    the regulator's other targets, most of which count as activated."""
    from scipy import sparse

    def matrix(signs: np.ndarray) -> "sparse.csr_array":
        shape = len(prior.names), len(levels)
        return sparse.csr_array((signs.astype(float), (prior.regulator, prior.target)), shape=shape)

    signs = np.where(prior.sign == 0, 1, prior.sign)
    unknown, sizes = prior.sign == 0, np.bincount(prior.regulator)
    for _ in range(8 * unknown.any()):  # the power method, with the known signs held
        rows = np.vstack([levels, matrix(signs) @ levels]).astype(np.float32)
        products = row_products(rows, prior.target, len(levels) + prior.regulator)
        usual = np.bincount(prior.regulator, np.abs(products)) / sizes + 1e-9
        signs = np.where(unknown, products / usual[prior.regulator], prior.sign)
    signs = np.where(signs < 0, -1, 1)
    upside_down = (np.bincount(prior.regulator, signs) < 0) & (
        np.bincount(prior.regulator, ~unknown) == 0
    )
    signs[upside_down[prior.regulator]] *= -1
    edges = matrix(signs)
    with one_blas_thread():
        among = (edges @ edges.T).toarray() + np.eye(len(prior.names))
        return np.asarray(standardise(np.linalg.solve(among, edges @ levels).T))

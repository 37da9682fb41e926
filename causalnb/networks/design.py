"""What a study brings beside expression: a prior network, and the genes that it perturbed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.results.pairs import Pairs
from causalnb.tables.identifiers import as_ids


@dataclass(frozen=True)
class Prior:
    """The known edges into measured genes. Their regulators need not be measured."""

    names: pd.Index  # of the regulators
    places: np.ndarray  # of each among the genes that may be sources, or -1
    regulator: np.ndarray  # for each edge, a position in `names`
    target: np.ndarray  # and one among the genes
    sign: np.ndarray  # 1, -1, or 0 for unknown

    def arrows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sources, targets and signs of the edges that the graph can have."""
        usable = self.places[self.regulator] >= 0
        return self.places[self.regulator[usable]], self.target[usable], self.sign[usable]


def prior_among(pairs: Pairs, names: np.ndarray, regulators: int) -> tuple[Prior, str]:
    """The prior on these genes, of which the first may be sources, and a note on it."""
    sources, targets = pairs.arrows()
    if not len(sources):
        raise InputError("prior has no edge; leave it out")
    place = pd.Index(names).get_indexer(pairs.nodes)
    kept = np.flatnonzero(place[targets] >= 0)
    if not len(kept):
        error = unknown("gene in prior:", pairs.nodes[targets[0]], names)
        raise InputError(f"{error} (none of its targets is a gene of the table)")
    kept = kept[np.lexsort((targets[kept], sources[kept]))]
    used, regulator = np.unique(sources[kept], return_inverse=True)
    places = np.where(place[used] < regulators, place[used], -1)
    prior = Prior(pairs.nodes[used], places, regulator, place[targets[kept]], pairs.signs()[kept])
    note = f"Prior: {len(kept):,} of its {len(sources):,} edges end in a measured gene."
    if len(lost := prior.names[places < 0]):
        note += (
            f" {len(lost):,} of its regulators are not measured or not listed, and get an activity "
            f"but no edge: {listing(lost)}."
        )
    return prior, note


def perturbed_names(frame: pd.DataFrame) -> np.ndarray:
    """For each sample the name of its perturbed gene as text, or "" for none."""
    if frame.shape[1] != 1:
        raise InputError(
            f"perturbed= needs one column, with the perturbed gene of each sample, and has "
            f"{frame.shape[1]}; pass that column alone"
        )
    column = frame.iloc[:, 0]
    names = np.full(len(column), "", object)
    names[column.notna().to_numpy()] = as_ids(column.dropna().infer_objects())
    return names


def perturbed_among(said: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, str]:
    """For each sample the position of its perturbed gene or -1, and a note on them."""
    codes = np.asarray(pd.Index(names).get_indexer(said))
    others = sorted({*said[codes < 0]} - {""})
    if others and codes.max() < 0:
        error = unknown("gene in perturbed:", others[0], names)
        raise InputError(f"{error} (none of its names is a gene of the table)")
    if codes.min() == codes.max() >= 0:
        raise InputError(
            f"perturbed= names {said[0]} for every sample; add samples in which it is not perturbed"
        )
    genes = len(np.unique(codes[codes >= 0]))
    note = f"Perturbed: {genes:,} genes, in {np.count_nonzero(codes >= 0):,} samples."
    if others:
        note += (
            f" {len(others):,} other names in perturbed= are no genes of the table, and their "
            f"samples serve as controls: {listing(others)}."
        )
    return codes, note

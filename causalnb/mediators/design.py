"""The arrays that the models of mediation work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Design:
    """The exposure, the outcome, and what is held fixed, on the rows in use."""

    exposure: np.ndarray  # orthonormal columns, free of the covariates; effects are along the first
    outcome: np.ndarray  # standardised, or 0 and 1 for two classes
    covariates: np.ndarray  # orthonormal columns, less the constant
    subjects: np.ndarray | None = None  # codes from 0
    two_classes: bool = False
    two_levels: np.ndarray | None = None  # an exposure of two levels, as 0 and 1

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.outcome)

    @cached_property
    def fixed(self) -> np.ndarray:
        """An orthonormal basis of the exposure, the covariates and the constant, in that order."""
        return np.c_[self.exposure, self.covariates, np.full(self.n, self.n**-0.5)]

    @property
    def freedom(self) -> int:
        """The degrees of freedom that `fixed` leaves."""
        return self.n - self.fixed.shape[1]

    @property
    def units(self) -> int:
        """How many independent units there are to fit mediators to."""
        subjects = self.n if self.subjects is None else int(self.subjects.max()) + 1
        return min(self.freedom, subjects)

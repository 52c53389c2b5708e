"""The ways in which a clinic's records are incomplete, so that a model can be trained and judged on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.training.sample import Sample
from engine.variables.catalogue import REQUIRED

_RATES = (0.0, 0.0, 0.0, 0.2, 0.5, 0.8, 1.0)
"""A record loses its lab panels at one of these rates, and its other values at another."""
_SINGLE_RESULTS = 0.15
"""A result within a panel goes missing at this share of the panels' rate."""


@dataclass(frozen=True)
class Blanks:
    """Inputs go missing in blocks: a lab panel together, and anything else that is optional by itself."""

    blocks: Integers
    """Each column's block."""
    is_lab: Flags
    is_optional: Flags
    blank: float = np.nan
    """What stands for a missing value."""

    @classmethod
    def of(cls, sample: Sample, names: Sequence[str], blank: float = np.nan) -> Self:
        variables = [sample.cohort.columns[name].variable for name in names]
        blocks = [f"{each.group} panel" if each.is_lab else each.name for each in variables]
        return cls(
            np.unique(blocks, return_inverse=True)[1],
            np.array([each.is_lab for each in variables]),
            ~np.isin(names, REQUIRED),
            blank,
        )

    def __call__(self, matrix: Floats, seed: int) -> Floats:
        """The rows as a mixture of clinics would record them."""
        random = np.random.default_rng(seed)
        rates = random.choice(_RATES, (len(matrix), 2))[:, self.is_lab.astype(int)]
        single = random.random(matrix.shape) < _SINGLE_RESULTS * rates * self.is_lab
        return self.without(matrix, single | self.at_rates(rates, random))

    def at_rates(self, rates: Floats, random: np.random.Generator) -> Flags:
        """Which cells go missing, given rates with a row for each record."""
        return random.random((len(rates), self.blocks.max() + 1))[:, self.blocks] < rates

    def without(self, matrix: Floats, cells: Flags) -> Floats:
        return np.where(cells & self.is_optional, np.float32(self.blank), matrix)

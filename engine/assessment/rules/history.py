"""What is known of a patient beyond one row of entries."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.variables.cohort import Rows


@dataclass(frozen=True)
class History:
    """What a patient's timeline knows that one row of entries does not."""

    unresolved: Integers
    """How many diabetes-range results of earlier visits still stand."""
    dismissed: Flags
    """This visit's diabetes-range results were followed up, and diabetes was not confirmed."""
    confirmed: Flags
    as_of: Floats | None = None
    """The day that each row is judged on, where that is not the day of its visit."""

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(np.zeros(size, dtype=np.int8), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool))

    def take(self, rows: Rows) -> Self:
        as_of = None if self.as_of is None else self.as_of[rows]
        return type(self)(self.unresolved[rows], self.dismissed[rows], self.confirmed[rows], as_of)

"""What is known of a patient beyond one row of entries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.variables.cohort import Rows


@dataclass(frozen=True)
class History:
    """What the patient records know that one visit's entries do not."""

    unresolved: Integers
    """How many diabetes-range results of earlier visits still stand."""
    dismissed: Flags
    """This visit's diabetes-range results were followed up, and diabetes was not confirmed."""
    confirmed: Flags
    recalled: Mapping[str, Flags] = field(default_factory=dict)
    """By variable, the entries that were not made at this visit, but taken over from an earlier one."""
    as_of: Floats | None = None
    """The day that each row is judged on, where that is not the day of its visit."""

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(np.zeros(size, dtype=np.int8), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool))

    def take(self, rows: Rows) -> Self:
        recalled = {name: flags[rows] for name, flags in self.recalled.items()}
        as_of = None if self.as_of is None else self.as_of[rows]
        return type(self)(self.unresolved[rows], self.dismissed[rows], self.confirmed[rows], recalled, as_of)

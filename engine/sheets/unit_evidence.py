"""What a column's values say about the unit that they are in."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Flags, Floats
from engine.variables.catalogue import CATALOGUE, Unit
from engine.variables.cells import Numbers
from engine.variables.cohort import Cohort
from engine.variables.derived import BMI_TOLERANCE, body_mass_index

BULK = 0.5
"""The share of a column that speaks for all of it."""
ENOUGH = 5
"""Fewer values may all be odd by chance, so they neither overrule a header nor prove a rare unit."""

_KIN = {"lipids": ("fasting_glucose", "total_cholesterol"), "liver": ("alt",)}
"""A laboratory that reports these in a rare unit reports the whole group in it."""


class UnitEvidence:
    """How well the numbers that name no unit suit each unit. `so_far` holds the columns already read."""

    def __init__(self, numbers: Numbers, units: Sequence[Unit], so_far: Cohort) -> None:
        self._variable, self._units, self._so_far = numbers.variable, units, so_far
        self._typed = np.where(numbers.bare, numbers.numbers, np.nan)[numbers.cells.codes]
        self.count = int(np.count_nonzero(~np.isnan(self._typed)))
        self._possible = {unit: _within(self._typed, self._variable.possible_in(unit)) for unit in units}
        self._usual = {unit: self._usual_rows(unit) for unit in units}
        # A slip that suits no unit says nothing about which is meant.
        self._telling = int(np.count_nonzero(np.any(list(self._possible.values()), axis=0))) or 1

    def _usual_rows(self, unit: Unit) -> Flags:
        held = unit.to_held(self._typed)
        usual = _within(held, self._variable.usual)
        if self._variable.name == "weight":
            # A weight is better judged by the BMI that it gives, and best against a stated BMI.
            bmi = body_mass_index(held, self._so_far.values("height"))
            gap = np.abs(bmi / self._so_far.values("bmi") - 1)
            usual = np.where(np.isnan(bmi), usual, _within(bmi, CATALOGUE["bmi"].usual))
            usual = np.where(np.isnan(gap), usual, gap <= BMI_TOLERANCE)
        return usual & self._possible[unit]

    def possible(self, unit: Unit) -> float:
        return float(np.count_nonzero(self._possible[unit]) / self._telling)

    def usual(self, unit: Unit) -> float:
        return float(np.count_nonzero(self._usual[unit]) / self._telling)

    def allowed(self) -> list[Unit]:
        """The units that the bulk of the column allows. With more than one, the unit is in doubt."""
        usual = [unit for unit in self._units if self.usual(unit) >= BULK]
        if common := [unit for unit in usual if not self._is_rare(unit)]:
            return common
        if usual and self.count >= ENOUGH:
            return usual
        possible = [unit for unit in self._units if self.possible(unit) >= BULK]
        return (
            [unit for unit in possible if unit in usual or not self._is_rare(unit)]
            or [unit for unit in self._units if self.possible(unit) > 0]
            or [self._units[0]]
        )

    def _is_rare(self, unit: Unit) -> bool:
        kin = (self._so_far.columns.get(name) for name in _KIN.get(self._variable.group, ()))
        in_use = (column.variable.units[np.bincount(column.units).argmax()] for column in kin if column)
        return unit.rare and unit.symbol not in (each.symbol for each in in_use)

    def contradicting(self, stated: Unit) -> list[Unit]:
        """The units that suit the column far better than the one that its header names."""
        if self.count < ENOUGH or stated not in self._units or self.usual(stated) >= BULK:
            return []
        rivals = (unit for unit in self._units if not unit.rare or self.possible(stated) < BULK)
        return [unit for unit in rivals if self.usual(unit) > max(2 * self.usual(stated), BULK)]

    def strays(self, unit: Unit) -> Flags:
        """The rows that are possible in an inferred unit, but look like another."""
        low, high = self._variable.usual or (0, np.inf)
        # Illness takes a laboratory's results much further from the usual than it takes a body's size.
        margin = 1.5 if self._variable.is_lab else 1.15
        odd = ~_within(unit.to_held(self._typed), (low / margin, high * margin))
        if self._variable.name == "weight":
            odd = ~self._usual[unit]
        # A glucose that could be in either unit is urgent in both, and a very low cell count is often true.
        if self._variable.group in ("glucose", "blood_count"):
            return np.zeros_like(odd)
        elsewhere = np.any(
            [self._usual[each] for each in self._units if each != unit and not each.rare], axis=0
        )
        strays: Flags = odd & self._possible[unit] & elsewhere
        return strays


def _within(values: Floats, limits: tuple[float, float] | None) -> Flags:
    low, high = limits or (-np.inf, np.inf)
    return (values >= low) & (values <= high)

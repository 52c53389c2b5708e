"""What a column's values say about the unit that they are in."""

from collections.abc import Sequence
from statistics import mode

import numpy as np

from engine.arrays import Flags, Floats
from engine.variables.catalogue import ADULT_FROM, CATALOGUE, Unit, Variable
from engine.variables.cells import Numbers
from engine.variables.cohort import Cohort, Column
from engine.variables.derived import BMI_TOLERANCE, body_mass_index

BULK = 0.5
"""The share of a column that speaks for all of it."""
ENOUGH = 5
"""Fewer values may all be odd by chance, so they neither overrule a header nor prove a rare unit."""

_KIN = {"lipids": ("fasting_glucose", "total_cholesterol"), "liver": ("alt",)}
"""A laboratory that reports these in a rare unit reports the whole group in it."""
_MIDDLE_HEIGHT = 167
_TYPICAL_BMI = (18, 52)
"""One adult may lie outside this, but no clinic's median adult does."""
_BMI_PER_WAIST_RATIO = (33, 72)
"""BMI over waist-to-height ratio, in nearly all adults. A wrong unit of weight or waist falls outside it."""
_UREA_PER_CREATININE = (0.024, 0.12)
"""In mmol and µmol: a BUN-to-creatinine ratio of 6 to 30."""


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
        if self._variable.name == "urea":
            # A high urea is to be expected beside a high creatinine.
            usual |= _within(held / self._so_far.values("creatinine"), _UREA_PER_CREATININE)
        return usual & self._possible[unit]

    def _near_usual_rows(self, unit: Unit) -> Flags:
        low, high = self._variable.usual or (0, np.inf)
        # Illness takes a laboratory's results much further from the usual than it takes a body's size.
        margin = 1.5 if self._variable.is_lab else 1.15
        return self._usual[unit] | _within(unit.to_held(self._typed), (low / margin, high * margin))

    @property
    def impossible(self) -> bool:
        """Whether the bulk of the column is no possible result in any unit."""
        return self.count >= ENOUGH and self._telling < BULK * self.count

    def possible(self, unit: Unit) -> float:
        return float(np.count_nonzero(self._possible[unit]) / self._telling)

    def usual(self, unit: Unit) -> float:
        return float(np.count_nonzero(self._usual[unit]) / self._telling)

    def allowed(self, own_name: bool) -> list[Unit]:
        """The units that the column allows. With more than one, the unit is in doubt.

        `own_name`: it is headed as in the catalogue, which a laboratory with a rare unit would not do.
        """
        allowed = self._allowed_by_bulk(own_name)
        near = [unit for unit in self._units if self._near_usual_rows(unit).sum() >= BULK * self._telling]
        candidates = dict.fromkeys([*allowed, *(near if self.count < ENOUGH else ())])
        system = self._system_of_sheet()
        in_keeping = [unit for unit in candidates if _system(unit) == system]
        return in_keeping if len(in_keeping) == 1 else allowed

    def _system_of_sheet(self) -> str:
        """Whether most tests already read are in moles or by mass: those of its panel, or else two others."""
        tests = [
            each
            for each in self._so_far.columns.values()
            if _is_molar(each.variable) and not each.blank.all()
        ]
        panel = [each for each in tests if each.variable.group == self._variable.group]
        if not _is_molar(self._variable) or (not panel and len(tests) < 2):
            return ""
        systems = [_system(_main_unit(each)) for each in panel or tests]
        return mode(systems) if systems.count(mode(systems)) > BULK * len(systems) else ""

    def _allowed_by_bulk(self, own_name: bool) -> list[Unit]:
        usual = [unit for unit in self._units if self.usual(unit) >= BULK]
        if common := [unit for unit in usual if not self._is_rare(unit)]:
            return [unit for unit in common if not self._gives_no_human_build(unit)] or common
        if usual and self.count >= ENOUGH:
            return usual
        possible = [unit for unit in self._units if self.possible(unit) >= BULK]
        return (
            [unit for unit in possible if (unit in usual and not own_name) or not self._is_rare(unit)]
            or [unit for unit in self._units if self.possible(unit) > 0]
            or [self._units[0]]
        )

    def _gives_no_human_build(self, unit: Unit) -> bool:
        """Whether a weight or a waist in this unit is at odds with the other measurements of the body."""
        if self._variable.name not in ("weight", "waist"):
            return False
        held = unit.to_held(self._typed)
        height, bmi, waist = (self._so_far.values(name) for name in ("height", "bmi", "waist"))
        if self._variable.name == "waist":
            waist = np.where(held > 0, held, np.nan)
        else:
            bmi = body_mass_index(held, height)
            if _median_is_outside(bmi[~(self._so_far.values("age") < ADULT_FROM)], _TYPICAL_BMI, ENOUGH):
                return True
        ratio = bmi * np.nan_to_num(height, nan=_MIDDLE_HEIGHT) / waist
        return _median_is_outside(ratio, _BMI_PER_WAIST_RATIO, 1)

    def _is_rare(self, unit: Unit) -> bool:
        kin = (self._so_far.columns.get(name) for name in _KIN.get(self._variable.group, ()))
        return unit.rare and unit.symbol not in (_main_unit(column).symbol for column in kin if column)

    def contradicting(self, stated: Unit) -> list[Unit]:
        """The units that suit the column far better than the one that its header names."""
        if self.count < ENOUGH or stated not in self._units or self.usual(stated) >= BULK:
            return []
        rivals = (unit for unit in self._units if not unit.rare or self.possible(stated) < BULK)
        return [unit for unit in rivals if self.usual(unit) > max(2 * self.usual(stated), BULK)]

    def strays(self, unit: Unit) -> Flags:
        """The rows that are possible in an inferred unit, but look like another."""
        odd = ~(self._usual[unit] if self._variable.name == "weight" else self._near_usual_rows(unit))
        # A glucose that could be in either unit is urgent in both, and a very low cell count is often true.
        if self._variable.group in ("glucose", "blood_count"):
            return np.zeros_like(odd)
        elsewhere = np.any(
            [self._usual[each] for each in self._units if each != unit and not each.rare], axis=0
        )
        strays: Flags = odd & self._possible[unit] & elsewhere
        return strays


def _main_unit(column: Column) -> Unit:
    return column.variable.units[int(np.bincount(column.units[~column.blank], minlength=1).argmax())]


def _is_molar(variable: Variable) -> bool:
    return _system(variable.unit()) == "moles"


def _system(unit: Unit) -> str:
    return "moles" if unit.symbol.endswith("mol/L") else "per dL" if "/dL" in unit.symbol else "per L"


def _median_is_outside(values: Floats, limits: tuple[float, float], fewest: int) -> bool:
    known = values[~np.isnan(values)]
    return len(known) >= fewest and not limits[0] <= np.median(known) <= limits[1]


def _within(values: Floats, limits: tuple[float, float] | None) -> Flags:
    low, high = limits or (-np.inf, np.inf)
    return (values >= low) & (values <= high)

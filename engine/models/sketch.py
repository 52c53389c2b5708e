"""Recognising the patients that a model was fitted to, without keeping any of them.

A count sketch (Charikar, Chen and Farach-Colton 2002): each patient adds 1 or -1 to one of many sums, chosen
by a hash of their values. Each sum pools 20 people on average, so it shows a crowd and no one person.
"""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.variables.cohort import Cohort

_TELLING = ("age", "sex", "bmi", "fasting_glucose", "systolic_bp", "triglycerides", "alt", "general_health")
_PEOPLE_A_SUM, _MOST_SUMS = 20, 4096
_SURELY, _LEAST_SHARE = 4.0, 0.1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class PatientSketch(msgspec.Struct, frozen=True):
    names: tuple[str, ...]
    sums: tuple[int, ...]
    alike: float
    """The share of the patients whose values another also had, and so how often a stranger's would match."""

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        """`cohort` has one row a patient."""
        names = tuple(name for name in _TELLING if cohort.known(name).any())
        hashes, counts = np.unique(_hashes(cohort, names), return_counts=True)
        size = int(np.clip(len(hashes) // _PEOPLE_A_SUM, 1, _MOST_SUMS))
        sums = np.bincount(*_placed(hashes, size), size).astype(int)
        return cls(names, tuple(sums.tolist()), round(float(counts[counts > 1].sum() / len(cohort)), 4))

    def overlaps(self, cohort: Cohort) -> bool:
        """Whether a tenth or more of these patients were among them, in any order and under any ids."""
        hashes, counts = np.unique(_hashes(cohort, self.names), return_counts=True)
        sums = np.array(self.sums)
        places, signs = _placed(hashes, len(sums))
        if len(sums) > 2 and np.array_equal(np.bincount(places, signs, len(sums)), sums):
            return True
        beyond_chance = (counts * signs) @ sums[places] - self.alike * len(cohort)
        error = np.sqrt((counts @ counts) * np.mean(sums**2))
        return bool(beyond_chance > max(_SURELY * error, _LEAST_SHARE * len(cohort)))


def _hashes(cohort: Cohort, names: tuple[str, ...]) -> NDArray[np.uint64]:
    """To one decimal, so that a sheet that was saved again with fewer digits is mostly the same."""
    hashes = np.zeros(len(cohort), dtype=np.uint64)
    for name in names:
        tenths = np.floor(np.nan_to_num(cohort.values(name), nan=0) * 10 + 0.501).astype(np.uint64)
        hashes = (hashes + tenths + np.uint64(1)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes * _MIXER


def _placed(hashes: NDArray[np.uint64], size: int) -> tuple[Integers, Floats]:
    return ((hashes >> np.uint64(32)) % np.uint64(size)).astype(int), (hashes >> np.uint64(31) & 1) * 2.0 - 1

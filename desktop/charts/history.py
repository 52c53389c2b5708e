"""One measurement over a patient's visits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import isnan

from desktop.charts.marks import Axis, Dots, Guide, Line, Tag
from desktop.charts.plot import Plot, PlottedChart, Spot
from desktop.ui.theme import Colours


@dataclass(frozen=True)
class HistoryChart(PlottedChart):
    dates: Sequence[date]
    values: Sequence[float]
    """NaN at a visit where it was not measured."""
    unit_label: str
    decimals: int = 1
    marks: Sequence[tuple[float, str]] = ()
    """Thresholds, with their names."""

    @property
    def _readings(self) -> list[tuple[date, float, str]]:
        pairs = sorted(zip(self.dates, self.values, strict=True), key=lambda pair: pair[0])
        return [(day, value, f"{value:.{self.decimals}f}") for day, value in pairs if not isnan(value)]

    @property
    def description(self) -> str:
        return f"{self.unit_label}: " + "; ".join(f"{day}: {text}" for day, _, text in self._readings)

    def plot(self, colours: Colours) -> Plot:
        readings = self._readings
        days, values = [day.toordinal() for day, _, _ in readings], [value for _, value, _ in readings]
        first, last = min(days, default=0), max(days, default=0)
        margin = max(last - first, 30) * 0.16
        across = Axis(first - margin, last + margin, ticks=[(d.toordinal(), str(d)) for d, _, _ in readings])
        up = Axis.around([*values, *(value for value, _ in self.marks)], self.unit_label, room=0.25)
        return Plot(
            across,
            replace(up, low=max(up.low, 0)) if min(values, default=0) >= 0 else up,
            under=[Guide(*mark) for mark in self.marks],
            lines=[Line(days, values, colours.accent)],
            over=[
                Dots(days, values, colours.accent),
                *(Tag(day.toordinal(), value, text) for day, value, text in readings[-1:]),
            ],
        )

    def spots(self) -> Sequence[Spot]:
        return [Spot(day.toordinal(), value, f"{day}: {text}") for day, value, text in self._readings]

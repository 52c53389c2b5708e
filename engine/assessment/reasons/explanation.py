"""The steps from the typical person to one patient's figure."""

import msgspec
import numpy as np

from engine.text.messages import Message

OTHERS = Message("reason.others")
_FEWEST_DECIMALS, _MOST_DECIMALS = 1, 3


class Reason(msgspec.Struct, frozen=True):
    label: Message
    """The input and its value, such as "BMI 30.9", or the name of a group."""
    effect: float
    """In the figure's own terms: a probability, or mmol/L."""
    inputs: tuple[str, ...] = ()
    """Empty for what is no finding: "Not measured" and "Everything else"."""
    parts: "tuple[Reason, ...]" = ()
    """The related inputs that a group is made of."""


class Waterfall(msgspec.Struct, frozen=True):
    """Reasons ready to draw, in the unit that is read, and rounded so that the printed numbers add up."""

    typical: float
    reasons: tuple[Reason, ...]
    figure: float
    decimals: int


class Explanation(msgspec.Struct, frozen=True):
    """`typical` plus the effects of `reasons` is `figure`."""

    typical: float
    reasons: tuple[Reason, ...]
    """The largest first."""
    figure: float

    def waterfall(self, most: int = 8, *, grouped: bool = True, scale: float = 100) -> Waterfall:
        """At most `most` bars, those that raise the figure first. `scale` turns it into the unit read."""
        every = [
            part for each in self.reasons for part in (each.parts if each.parts and not grouped else (each,))
        ]
        findings = sorted((each for each in every if each.inputs), key=lambda each: -abs(each.effect))
        rest = [each for each in every if not each.inputs and each.label != OTHERS]
        others = [each for each in every if each.label == OTHERS]
        if len(every) > most:
            kept = max(most - len(rest) - 1, 0)
            findings, others = findings[:kept], others + findings[kept:]
        if others:
            rest.insert(0, Reason(OTHERS, sum(each.effect for each in others)))
        findings.sort(key=lambda each: each.effect < 0)
        shown = findings + rest

        largest = scale * max((abs(each.effect) for each in shown), default=0)
        decimals = next(
            (count for count in range(_FEWEST_DECIMALS, _MOST_DECIMALS) if largest * 10**count >= 10),
            _MOST_DECIMALS,
        )
        ticks = 10**decimals
        start, end = round(self.typical * scale * ticks), round(self.figure * scale * ticks)
        exact = np.array([each.effect * scale * ticks for each in shown])
        rounded = np.round(exact)
        # What rounding lost goes to the bars that were rounded furthest.
        lost = int(end - start - rounded.sum())
        rounded[np.argsort((rounded - exact) * np.sign(lost))[: abs(lost)]] += np.sign(lost)
        reasons = tuple(
            msgspec.structs.replace(each, effect=float(effect) / ticks + 0.0)
            for each, effect in zip(shown, rounded, strict=True)
        )
        return Waterfall(start / ticks, reasons, end / ticks, decimals)

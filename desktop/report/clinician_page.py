"""The second page: what was entered, every answer with its interval, and where the figures come from."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from desktop.charts.text import RIGHT, Face
from desktop.report.blocks import Block, beside, bullet, rule, space, stack, words
from desktop.report.options import ReportOptions
from desktop.report.pages import Page
from desktop.report.tables import table
from desktop.theme import Tone
from engine.assessment.opinions import Opinion
from engine.assessment.patient import Answer, Future, Input, PatientAssessment
from engine.assessment.wording import Day, Listing
from engine.models.links import Question

Opinions = Mapping[Question, Sequence[Opinion]]

_HEADING, _BODY, _STRONG, _NOTE = Face(13, bold=True), Face(11), Face(11, bold=True), Face(10)
_INPUT_COLUMNS = 3


def clinician_pages(patient: PatientAssessment, opinions: Opinions, options: ReportOptions) -> list[Page]:
    page = _ClinicianPage(patient, opinions, options)
    return options.pages(patient, options.text("for_clinician"), list(page.blocks()))


def _percent(probability: float) -> str:
    return "<0.1" if probability < 0.0005 else f"{100 * probability:.1f}"


class _ClinicianPage:
    def __init__(self, patient: PatientAssessment, opinions: Opinions, options: ReportOptions) -> None:
        self._patient, self._opinions, self._say, self._text = patient, opinions, options.say, options.text

    def blocks(self) -> Iterator[Block]:
        patient = self._patient
        yield from self._ruling()
        if patient.future:
            yield self._section("by_year", self._by_year(patient.future))
        if patient.others or any(self._opinions.values()):
            yield self._section("other_answers", self._other_answers())
        if patient.scores:
            yield self._section("scores", self._scores())
        yield self._section("entered", self._inputs())
        if patient.answers:
            yield self._section("models", self._models())

    def _section(self, key: str, body: Block) -> Block:
        return stack(space(9), words(self._text(key), _HEADING, Tone.ACCENT), body, gap=3)

    def _ruling(self) -> Iterator[Block]:
        patient, say = self._patient, self._say
        due = self._text("due", day=Day(patient.next_test_due)) if patient.next_test_due else ""
        yield self._section("ruling", words(f"{say(patient.next_step)} {due}", Face(12, bold=True)))
        for point in (*patient.findings, *patient.prompts, *(each.words for each in patient.problems)):
            yield stack(space(2), bullet(say(point), _BODY))

    def _by_year(self, future: Future) -> Block:
        curve, say, text = future.curve, self._say, self._text
        years = np.arange(1, future.horizon + 1)

        def cells(risks: Sequence[float]) -> list[str]:
            return [_percent(risk) for risk in np.interp(years, curve.years, risks)]

        rows = [[text("central" if future.range else "this_patient"), *cells(curve.risk)]]
        if curve.low:
            ends = (f"{low}–{high}" for low, high in zip(cells(curve.low), cells(curve.high), strict=True))
            rows.append([text("range" if future.range else "interval_95"), *ends])
        if curve.peers:
            rows.append([text("peers"), *cells(curve.peers)])
        rows += [[say(plan.title), *cells(plan.curve)] for plan in self._patient.plans[:1]]
        header = ["%", *(text("year", year=int(n)) + "*" * bool(n < curve.observed_from) for n in years)]

        notes = [
            text("band", band=future.band.words),
            *map(say, filter(None, (future.standing, *future.caveats))),
        ]
        if future.range and future.interval:
            notes.append(
                text("sampling", low=_percent(future.interval[0]), high=_percent(future.interval[1]))
            )
        notes += [text("basis", basis=plan.basis) for plan in self._patient.plans[:1]]
        if curve.observed_from > 1:
            notes.append(text("extrapolated", years=f"{curve.observed_from:.2g}"))
        figures = table(header, rows, _BODY, [False, *[True] * len(years)])
        return stack(figures, words(" ".join(notes), _NOTE, Tone.MUTED), gap=3)

    def _other_answers(self) -> Block:
        header = [self._text(key) for key in ("question", "answer", "opinions")]
        rows = [self._answer(each) for each in self._patient.answers]
        columns = len(header) if any(self._opinions.values()) else -1
        return table(header[:columns], [row[:columns] for row in rows], _BODY)

    def _answer(self, answer: Answer) -> list[str]:
        say = self._say
        opinions = [
            f"{each.model.manifest.name}: {say(each.words)} ({say.inline(each.verdict)})"
            for each in self._opinions.get(answer.question, ())
            if each.words
        ]
        told = answer.sentence if answer.question is Question.GLUCOSE else answer.short
        return [say(answer.title), say(told), "\n".join(opinions)]

    def _scores(self) -> Block:
        say = self._say
        rows = []
        for score in self._patient.scores:
            caveats = " ".join(map(say, score.caveats))
            rows.append(
                [say(score.name), say(score.question), ". ".join(filter(None, (say(score.result), caveats)))]
            )
        return table([self._text(key) for key in ("score", "question", "answer")], rows, _BODY)

    def _inputs(self) -> Block:
        patient = self._patient
        remarks = list(dict.fromkeys(self._say(each.remark) for each in patient.inputs if each.remark))

        def entry(shown: Input) -> Block:
            mark = f" ({chr(ord('a') + remarks.index(self._say(shown.remark)))})" if shown.remark else ""
            value, face = self._say(shown.entered), _STRONG if shown.used else _BODY

            def at(width: float) -> Block:
                own = min(face.width(value) + 1, width / 2)
                label = words(self._say(shown.label) + mark, _BODY)
                return beside(label, words(value, face, align=RIGHT), widths=(0, own), gap=6)

            return stack(space(1), lambda width: at(width)(width), space(1), rule(thickness=0.6))

        entries = [entry(each) for each in patient.inputs]
        tall = -(-len(entries) // _INPUT_COLUMNS)
        columns = (stack(*entries[n * tall : (n + 1) * tall]) for n in range(_INPUT_COLUMNS))
        key = "  ".join(f"({chr(ord('a') + n)}) {remark}" for n, remark in enumerate(remarks))
        unknown = self._text("unknown", inputs=Listing(patient.unknown)) if patient.unknown else ""
        return stack(beside(*columns, gap=18), words(key, _NOTE, Tone.MUTED), words(unknown, _BODY), gap=4)

    def _models(self) -> Block:
        lines = []
        for answer in self._patient.answers:
            model = answer.model
            named = self._text("model", question=answer.title, name=model.name, version=model.version)
            about = [self._text("population", population=model.population), *map(self._say, model.limits)]
            lines.append(stack(words(named, Face(10, bold=True)), words(" ".join(about), _NOTE, Tone.MUTED)))
        return stack(*lines, gap=3)

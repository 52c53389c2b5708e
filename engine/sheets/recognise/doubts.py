"""Questions that a sheet leaves open, and what was made of each column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from engine.sheets.headers import CONFIRMED, IGNORE
from engine.sheets.mapping import line_for, qualified
from engine.sheets.read.sheet_table import SheetTable
from engine.text.messages import Message, message, passage, verbatim
from engine.variables.cells import Cells
from engine.variables.cohort import Column


@dataclass(frozen=True)
class Resolution:
    label: Message
    renames: Mapping[str, str]
    """The headers that would say so."""


@dataclass(frozen=True)
class Doubt:
    question: Message
    choices: tuple[Resolution, ...]
    headers: tuple[str, ...]
    variables: tuple[str, ...]
    """What stays unknown until it is settled."""
    harmless: bool = False
    """No answer could change a risk or a status, so the import may go on without the columns."""

    @classmethod
    def about(cls, header: str, variable: str, question: Message, choices: Mapping[str, Message]) -> "Doubt":
        """A doubt about one column, from each choice's new header and label. It can always be left out."""
        labels = {**choices, IGNORE: message("resolution.ignore")}
        offered = (Resolution(label, {header: new}) for new, label in labels.items())
        return cls(question, tuple(offered), (header,), (variable,))

    def in_tables(self, titles: Sequence[str]) -> "Doubt":
        """The same doubt about some of an export's tables, whose answer leaves the others as they are."""
        choices = (
            Resolution(
                choice.label,
                {qualified(title, header): new for title in titles for header, new in choice.renames.items()},
            )
            for choice in self.choices
        )
        return replace(
            self,
            question=message("sheet.in_table", table=", ".join(titles), said=self.question),
            choices=tuple(choices),
            headers=tuple(qualified(title, header) for title in titles for header in self.headers),
        )


@dataclass(frozen=True)
class Reading:
    """What was made of one column."""

    header: str
    columns: tuple[Column, ...] = ()
    unit: str | Message = ""
    """A symbol, or the order of a date's parts."""
    inferred: bool = False
    """The unit comes from the values, not from the header."""
    note: Message | None = None
    doubts: tuple[Doubt, ...] = ()


def quoted(headers: Iterable[str]) -> Message:
    return passage((message("sheet.quoted", text=header) for header in headers), ", ")


def first_values(cells: Cells, most: int = 4) -> Message:
    """Enough of a column to answer a question about it."""
    return quoted(" ".join(text.split())[:40] for text in cells.sample()[:most])


def whose_rows(table: SheetTable, question: str) -> Doubt:
    """For results with no known column for the patient."""
    ids = table.headed("patient_id")
    unknown = (each for each in table.columns if each not in table.meanings or table.meanings[each].loose)
    choices = [
        Resolution(
            message("resolution.use", header=each, values=first_values(table.columns[each], 2)),
            {**dict.fromkeys(ids, IGNORE), each: f"patient_id ({CONFIRMED})"},
        )
        for each in dict.fromkeys([*ids, *unknown])
    ]
    results = table.headed("test_value") or list(table.meanings)
    choices.append(Resolution(message("resolution.no_results"), dict.fromkeys(results, IGNORE)))
    return Doubt(Message(question), tuple(choices), tuple(results), ("patient_id",))


def how_to_settle(name: str, doubts: Sequence[Doubt]) -> Message:
    """The command line's message: each question, with the lines that answer it."""
    lines = [message("settle.open", name=name, count=len(doubts))]
    for number, doubt in enumerate(doubts, 1):
        lines.append(message("settle.question", number=number, question=doubt.question))
        for choice in doubt.choices:
            lines.append(message("settle.resolution", label=choice.label))
            lines += [verbatim(f"      {line_for(header, new)}") for header, new in choice.renames.items()]
    return passage([*lines, message("settle.how")], "\n")

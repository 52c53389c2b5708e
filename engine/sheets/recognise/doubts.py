"""Questions that a sheet leaves open, and what was made of each column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from engine.sheets.headers import IGNORE
from engine.sheets.mapping import line_for
from engine.variables.cohort import Column


@dataclass(frozen=True)
class Resolution:
    label: str
    renames: Mapping[str, str]
    """The headers that would say so."""


@dataclass(frozen=True)
class Doubt:
    question: str
    choices: tuple[Resolution, ...]
    headers: tuple[str, ...]
    variables: tuple[str, ...]
    """What stays unknown until it is settled."""
    harmless: bool = False
    """No answer could change a risk or a status, so the import may go on without the columns."""

    @classmethod
    def about(cls, header: str, variable: str, question: str, choices: Iterable[tuple[str, str]]) -> "Doubt":
        """A doubt about one column, from each choice's label and new header. It can always be left out."""
        offered = (Resolution(label, {header: new}) for label, new in (*choices, ("Leave it out", IGNORE)))
        return cls(question, tuple(offered), (header,), (variable,))


@dataclass(frozen=True)
class Reading:
    """What was made of one column."""

    header: str
    columns: tuple[Column, ...] = ()
    unit: str = ""
    inferred: bool = False
    """The unit comes from the values, not from the header."""
    note: str = ""
    doubts: tuple[Doubt, ...] = ()


def quoted(headers: Iterable[str]) -> str:
    return ", ".join(f'"{header}"' for header in headers)


def how_to_settle(name: str, doubts: Sequence[Doubt]) -> str:
    """The command line's message: each question, with the lines that answer it."""
    count = "one question" if len(doubts) == 1 else f"{len(doubts)} questions"
    lines = [f"{name} leaves {count} open, and Glycast does not guess."]
    for number, doubt in enumerate(doubts, 1):
        lines += ["", f"{number}. {doubt.question}"]
        for choice in doubt.choices:
            lines.append(f"   {choice.label}:")
            lines += [f"      {line_for(header, new)}" for header, new in choice.renames.items()]
    lines += [
        "",
        "To settle a question, find the right answer, and rename each header to the text after its = sign.",
        "Or copy those lines into a text file, under a first line [columns], and pass it with --mapping.",
        "The window's import dialog asks the same questions, and can save that file.",
    ]
    return "\n".join(lines)

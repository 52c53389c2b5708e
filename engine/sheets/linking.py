"""Which column of each table of an export says whose rows they are."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.sheets.headers import IGNORE, Meaning, meaning_of
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.sheet_table import SheetTable, without_count
from engine.sheets.recognise.matching import id_column
from engine.variables.catalogue import in_group
from engine.variables.words import is_blank

_SURE = 0.8
"""The share of a column's values that must be patients' ids, where its header does not say that they are."""


@dataclass(frozen=True)
class Link:
    mapping: ColumnMapping
    """The table's own, which names its id."""
    shares_ids: bool
    lists_people: bool = False
    """Of all the tables, this says most about who the patients are."""


def links_of(tables: Sequence[SheetTable], mapping: ColumnMapping) -> list[Link]:
    own = [mapping.within(table.title) for table in tables]
    if len(tables) == 1:
        return [Link(own[0], True, True)]
    known = [_recognised(table, each) for table, each in zip(tables, own, strict=True)]
    main = max(range(len(known)), key=lambda place: _describes(known[place]))
    people, others = known[main], [table for place, table in enumerate(known) if place != main]
    # Patients may have several numbers, of which the other tables use one.
    numbers = [*filter(None, [id_column(people)]), *people.headed("patient_id", "national_id")]
    key = max(
        numbers,
        key=lambda each: sum(_matching(table, _ids(people, each)) is not None for table in others),
        default="",
    )
    ids = _ids(people, key) if key else set()
    links = []
    for place, table in enumerate(known):
        header = key if place == main else _matching(table, ids)
        if header and header != id_column(table):
            rivals = (each for each in table.headed("patient_id") if each != header)
            own[place] = own[place].renaming({**dict.fromkeys(rivals, IGNORE), header: "patient_id"})
        links.append(Link(own[place], bool(header), place == main))
    return links


def _recognised(table: SheetTable, mapping: ColumnMapping) -> SheetTable:
    return table.meaning(
        {each: meaning_of(without_count(mapping.header_for(each))) for each in table.columns}
    )


def _describes(table: SheetTable) -> tuple[bool, bool, int]:
    person = {table.meanings[each].name for each in table.headed(*in_group("person"))}
    return not table.hidden, bool(person & {"age", "birth_date"}), len(person - {"visit_date"})


def _ids(table: SheetTable, header: str) -> set[str]:
    return {text for text in table.columns[header].distinct.tolist() if text}


def _matching(table: SheetTable, ids: set[str]) -> str | None:
    """The column that holds these ids."""
    shares, usual = {}, id_column(table)
    for header, cells in table.columns.items():
        meaning: Meaning | None = table.meanings.get(header)
        if meaning is None or meaning.name in ("patient_id", "national_id", "name"):
            texts = [text for text in cells.distinct[:2000].tolist() if not is_blank(text)]
            share = sum(text in ids for text in texts) / max(len(texts), 1)
            said = meaning is not None and (meaning.name == "name" or not meaning.loose)
            # Small numbers match by chance: a row's count, a quantity or an age.
            distinctive = not all(text.isdecimal() and len(text) < 4 for text in texts)
            if (share >= _SURE and distinctive) or (share and said):
                shares[header] = (header == usual and share >= _SURE / 2, share)
    return max(shares, key=shares.__getitem__, default=None)

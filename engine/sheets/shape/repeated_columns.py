"""A column for each year, visit or reading. Dated ones become rows, so that each value is a dated fact."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.sheets.headers import Meaning
from engine.sheets.occasions import EARLIER, LATER, Occasion, occasion_in
from engine.sheets.read.sheet_table import SheetTable, without_count
from engine.sheets.shape.continued_rows import PERSONAL
from engine.text.messages import message
from engine.variables.catalogue import in_group
from engine.variables.cells import Cells

Recognise = Callable[[str], Meaning | None]


@dataclass(frozen=True)
class _Repeat:
    header: str
    stem: str
    """The header without its occasion."""
    meaning: Meaning
    occasion: Occasion


def with_repeats(
    table: SheetTable, recognise: Recognise, reserved: Collection[str], today: date
) -> SheetTable:
    repeats = [*_named_repeats(table, recognise, reserved), *_repeats_beside_their_dates(table)]
    dates = {
        (each.meaning.name, each.occasion): each for each in repeats if each.meaning.name.endswith("_date")
    }
    layers: dict[Occasion, list[tuple[_Repeat, Cells, Meaning]]] = defaultdict(list)
    used, undated = set(), {}
    for each in repeats:
        name = f"{each.meaning.name}_date"
        beside = next(
            filter(None, (dates.get((kind, each.occasion)) for kind in (name, "test_date", "visit_date"))),
            None,
        )
        if each.meaning.name.endswith("_date"):
            continue
        if beside:
            layers[each.occasion].append(
                (each, table.columns[beside.header], replace(beside.meaning, name=name, loose=False))
            )
            used |= {each.header, beside.header}
        elif each.occasion.day:
            day = Cells.of([min(each.occasion.day, today.isoformat())]).take(
                np.zeros(len(table), dtype=np.int32)
            )
            layers[each.occasion].append((each, day, Meaning(name)))
            used.add(each.header)
        elif each.occasion.number != EARLIER:
            undated[each.header] = replace(each.meaning, repeat=each.occasion.number)
        elif each.meaning.name in in_group("glucose") and _has_later(table, each, repeats):
            # An earlier result in the diabetes range stands, whatever the latest is.
            if _is_identified(table):
                layers[each.occasion].append((each, Cells.blank(len(table)), Meaning(name)))
                used.add(each.header)
            else:
                undated[each.header] = replace(each.meaning, repeat=EARLIER)
    table = table.meaning(undated)
    if not layers:
        return table
    rest = table.only([header for header in table.columns if header not in used])
    if any(occasion.day for occasion in layers):
        rest = rest.noting(message("sheet_note.middle"))
    return _as_rows(rest, {occasion: _layer(table, layers[occasion]) for occasion in sorted(layers)})


def _is_identified(table: SheetTable) -> bool:
    return bool(table.headed("patient_id") or (table.headed("name") and table.headed("birth_date")))


def _has_later(table: SheetTable, earlier: _Repeat, repeats: list[_Repeat]) -> bool:
    name = earlier.meaning.name
    return bool(table.headed(name)) or any(
        each.meaning.name == name for each in repeats if each is not earlier
    )


def _named_repeats(table: SheetTable, recognise: Recognise, reserved: Collection[str]) -> list[_Repeat]:
    found = []
    for header in table.columns:
        parts = None if header in table.meanings or recognise(header) else occasion_in(without_count(header))
        if parts and header not in reserved and (meaning := recognise(parts[0])):
            variable, (stem, occasion) = meaning.variable, parts
            # The 1 in "OGTT 1" is an hour, and the 2 in "Phone 2" is no visit.
            counted_wrongly = meaning.name in ("ogtt_glucose", *PERSONAL) and not occasion.day
            if (
                (variable or meaning.is_list)
                and not counted_wrongly
                and not (variable and variable.kind == "text")
            ):
                name = "known_diabetes" if meaning.name == "diabetes" else meaning.name
                found.append(_Repeat(header, stem, replace(meaning, name=name), occasion))
    return found


def _repeats_beside_their_dates(table: SheetTable) -> list[_Repeat]:
    """The same header several times, each with a date of its own."""
    found = []
    for name in {meaning.name: None for meaning in table.meanings.values()}:
        values, dates = table.headed(name), table.headed(f"{name}_date")
        for number, pair in enumerate(
            zip(values, dates, strict=True) if 1 < len(values) == len(dates) else ()
        ):
            occasion = Occasion(number=LATER + 1 + number)
            found += [_Repeat(each, without_count(each), table.meanings[each], occasion) for each in pair]
    return found


def _layer(table: SheetTable, repeats: list[tuple[_Repeat, Cells, Meaning]]) -> SheetTable:
    """One occasion's values under their bare headers, each with its dates beside it."""
    layer = table.only([])
    for each, days, meaning in repeats:
        values = table.columns[each.header]
        layer = layer.with_column(each.stem, values, each.meaning)
        layer = layer.with_column(f"{each.stem} date", days.where(values.filled), meaning)
    return layer


def _as_rows(rest: SheetTable, layers: Mapping[Occasion, SheetTable]) -> SheetTable:
    """The last occasion stays in the patient's own row, and each earlier one gets a row above it."""
    *earlier, last = layers.values()
    if {each.name for each in last.meanings.values()}.isdisjoint(
        each.name for each in rest.meanings.values()
    ):
        rest = _beside(rest, last)
    else:
        earlier.append(last)
    if not _is_identified(rest):
        for layer in reversed(earlier):
            rest = _filled_from(rest, layer)
        return rest.noting(message("sheet_note.latest_only")) if earlier else rest
    person = rest.only(rest.headed(*PERSONAL, "age_and_sex"))
    parts = [*(_beside(person, layer) for layer in earlier), rest]
    filled = [np.any([cells.filled for cells in layer.columns.values()], axis=0) for layer in earlier]
    order = np.arange(len(parts) * len(rest)).reshape(len(parts), -1).T.ravel()
    kept = np.concatenate([*filled, np.ones(len(rest), dtype=bool)])
    whole = SheetTable.stacked(parts).take(order[kept[order]])
    whole = replace(
        whole, columns={header: whole.columns[header] for header in (*rest.columns, *whole.columns)}
    )
    whole = replace(whole, notes=rest.notes)
    return whole.noting(message("sheet_note.occasions")) if earlier else whole


def _beside(table: SheetTable, other: SheetTable) -> SheetTable:
    return replace(table, columns={**table.columns, **other.columns}).meaning(other.meanings)


def _filled_from(table: SheetTable, layer: SheetTable) -> SheetTable:
    """Where rows cannot be tied to a patient, an earlier value only fills a blank."""
    for header in layer.columns:
        if f"{header} date" in layer.columns:
            blank = np.ones(len(table), dtype=bool)
            for own in table.headed(layer.meanings[header].name):
                blank &= ~table.columns[own].filled
            for each in (header, f"{header} date"):
                both = Cells.stacked(
                    [table.columns.get(each) or Cells.blank(len(table)), layer.columns[each]]
                )
                cells = both.take(np.arange(len(table)) + blank * len(table))
                table = table.with_column(each, cells, layer.meanings[each])
    return table

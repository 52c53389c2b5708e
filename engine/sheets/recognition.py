"""Which column is which. Headers are matched one by one, and then read in each other's company."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from engine.sheets.headers import IGNORE, Meaning, meaning_of, tokens_of, vocabulary
from engine.sheets.lab_export import by_visit, is_lab_export
from engine.sheets.mapping import ColumnMapping
from engine.sheets.table import Table
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells
from engine.variables.units import symbol_of
from engine.variables.words import answer_in, folded, is_blank, key

DIABETES_OR_OUTCOME = "diabetes"
"""What a column headed just "diabetes" is still called after recognition, if it could be a later outcome."""


def recognised(table: Table, mapping: ColumnMapping, reserved: Collection[str]) -> Table:
    """The table with a row for each visit, and a meaning for each column that has one."""
    present = set(map(key, table.columns))
    published = {
        key(header): explicit
        for each in vocabulary().tables
        if present >= set(map(key, each.beside))
        for header, explicit in each.headers.items()
    }

    def recognise(header: str) -> Meaning | None:
        new = mapping.header_for(header)
        if new == header:
            new = published.get(key(header), re.sub(r" \[\d+\]$", "", header))
        return None if header in reserved else meaning_of(new)

    table = replace(table, meanings={each: meaning for each in table.columns if (meaning := recognise(each))})
    table = _without_loose_matches(table)
    if is_lab_export(table):
        table = _without_loose_matches(by_visit(table, recognise))
    for step in (
        _with_unit_columns,
        _with_split_measures,
        _with_names,
        _with_age_and_sex,
        _with_fasting_flag,
        _with_glucose_date,
        _with_birth_years,
    ):
        table = step(table)
    return _with_bare_diabetes(table, reserved)


def _meaning(table: Table, changes: Mapping[str, Meaning | None]) -> Table:
    meanings = {header: meaning for header, meaning in {**table.meanings, **changes}.items() if meaning}
    return replace(table, meanings=meanings)


def _merging(table: Table, kept: str, gone: str, join: Callable[[str, str], str]) -> Table:
    """Two columns made into one, under the first's header."""
    columns = {header: cells for header, cells in table.columns.items() if header != gone}
    columns[kept] = table.columns[kept].joined(table.columns[gone], join)
    return _meaning(replace(table, columns=columns), {gone: None}).noting(
        f'"{gone}" is read together with "{kept}".'
    )


def _sample(cells: Cells) -> list[str]:
    return [text for text in cells.distinct[:200].tolist() if not is_blank(text)]


def _without_loose_matches(table: Table) -> Table:
    """Drop a loose match beside a firm one, and every id or telephone but the first."""
    for header in table.headed("name"):
        texts = _sample(table.columns[header])
        if table.meanings[header].loose and texts and all(re.search(r"\d", text) for text in texts):
            table = _meaning(table, {header: Meaning("patient_id")})
    firm = {meaning.name for meaning in table.meanings.values() if not meaning.loose}
    table = _meaning(
        table, {header: None for header, each in table.meanings.items() if each.loose and each.name in firm}
    )
    for name in ("patient_id", "name", "phone"):
        table = _meaning(table, dict.fromkeys(table.headed(name)[1:]))
    return table


def _with_unit_columns(table: Table) -> Table:
    """A column of units belongs to the measurement that it names, or else to the one on its left."""
    measured = ""
    for header in list(table.columns):
        meaning = table.meanings.get(header)
        if meaning and meaning.variable and meaning.variable.kind == "number":
            measured = header
            continue
        *rest, last = tokens_of(re.sub(r" \[\d+\]$|of measure", "", header, flags=re.IGNORECASE)) or ("",)
        owner = meaning_of(" ".join(rest)) if rest and meaning is None else None
        if owner and meaning_of(last) == Meaning("unit"):
            measured = next(iter(table.headed(owner.name)), "")
        elif meaning != Meaning("unit"):
            measured = ""
        texts = _sample(table.columns[header]) if measured else []
        if any(symbol_of(text) is not None for text in texts):
            table = _merging(table, measured, header, _with_unit)
        measured = ""
    return table


def _with_unit(value: str, unit: str) -> str:
    return f"{value} {unit}" if re.search(r"\d$", value) and not is_blank(unit) else value


def _with_split_measures(table: Table) -> Table:
    """Feet beside inches, or stones beside pounds."""
    for name, large, small, limit in (("height", "ft", "in", 12), ("weight", "st", "lb", 14)):
        headers = {table.meanings[header].unit: header for header in table.headed(name)}
        if large in headers and small in headers:
            rests = _sample(table.columns[headers[small]])
            if all(text.replace(".", "", 1).isdecimal() and float(text) < limit for text in rests):
                form = f"{{}} {large} {{}} {small}".format
                table = _merging(
                    table,
                    headers[large],
                    headers[small],
                    lambda a, b, form=form: "" if is_blank(a) else form(a, b or 0),
                )
        if large == "ft" and large in headers:
            table = _meaning(table, {headers[large]: Meaning(name)})
    return table


def _with_names(table: Table) -> Table:
    given, family, whole = (table.headed(name)[:1] for name in ("first_name", "last_name", "name"))
    # Beside "Vorname", "Name" is the family name.
    if given and whole and not family and not any(" " in text for text in _sample(table.columns[whole[0]])):
        family, whole = whole, []
    parts = [] if whole else given + family
    table = _meaning(table, dict.fromkeys(table.headed("first_name", "last_name")))
    if len(parts) == 2:
        table = _merging(table, parts[0], parts[1], _full_name)
    return _meaning(table, {header: Meaning("name") for header in parts[:1]})


def _full_name(given: str, family: str) -> str:
    return f"{family} {given}" if family[:1] > "\u2e80" else f"{given} {family}"


def _splitting(table: Table, header: str, parts: Mapping[str, tuple[Meaning, Cells]]) -> Table:
    """One column made into several, in its place."""
    new = {f"{header}: {label}": part for label, part in parts.items()}
    columns: dict[str, Cells] = {}
    for each, cells in table.columns.items():
        columns |= {title: part for title, (_, part) in new.items()} if each == header else {each: cells}
    return _meaning(
        replace(table, columns=columns),
        {header: None} | {title: meaning for title, (meaning, _) in new.items()},
    )


def _with_age_and_sex(table: Table) -> Table:
    """Cells such as "54/F"."""
    for header in table.headed("age_and_sex"):
        cells = table.columns[header]
        age = cells.rewritten(lambda text: " ".join(re.findall(r"\d+", text)))
        sex = cells.rewritten(lambda text: re.sub(r"\d+\s*(y[a-z]*)?|/", "", folded(text)))
        table = _splitting(table, header, {"age": (Meaning("age"), age), "sex": (Meaning("sex"), sex)})
    return table


def _with_fasting_flag(table: Table) -> Table:
    """Beside a column that says who had fasted, a glucose is fasting where it says so, and random elsewhere."""
    for flag in table.headed("fasted")[:1]:
        texts = _sample(table.columns[flag])
        question = CATALOGUE["pregnant"]
        if (
            not any(key(text) in ("fasting", "fasted") or answer_in(text, question) for text in texts)
            or "2" in texts
        ):
            continue
        said = table.columns[flag].rewritten(
            lambda text: "yes" if key(text) in ("fasting", "fasted") else answer_in(text, question) or ""
        )
        for header in table.headed("glucose", "fasting_glucose"):
            meaning, cells = table.meanings[header], table.columns[header]
            fasting = ("yes",) if meaning.name == "glucose" else ("yes", "")
            table = _splitting(
                table,
                header,
                {
                    "fasting": (
                        replace(meaning, name="fasting_glucose"),
                        cells.joined(said, lambda value, flag: value * (flag in fasting)),
                    ),
                    "not fasting": (
                        replace(meaning, name="random_glucose"),
                        cells.joined(said, lambda value, flag: value * (flag not in fasting)),
                    ),
                },
            ).noting(f'"{header}" is read as fasting or random according to "{flag}".')
            table = _meaning(table, {flag: Meaning(IGNORE)})
    return table


def _with_glucose_date(table: Table) -> Table:
    """A column headed "glucose date" dates whichever glucose the sheet has."""
    timed = table.headed("fasting_glucose", "random_glucose", "ogtt_glucose")
    names = dict.fromkeys(f"{table.meanings[header].name}_date" for header in timed)
    for header in table.headed("glucose_date"):
        parts = {name: (replace(table.meanings[header], name=name), table.columns[header]) for name in names}
        if len(parts) > 1:
            table = _splitting(table, header, parts)
        else:
            table = _meaning(table, {header: meaning for meaning, _ in parts.values()})
    return table


def _with_birth_years(table: Table) -> Table:
    for header in table.headed("birth_date"):
        texts = _sample(table.columns[header])
        if texts and all(re.fullmatch(r"(19|20)\d\d", text) for text in texts):
            table = _meaning(table, {header: Meaning("birth_year")})
    return table


def _with_bare_diabetes(table: Table, reserved: Collection[str]) -> Table:
    """In a clinic's list, "diabetes" says who has it. In a study's table, it says who went on to get it."""
    others = [" ".join(re.split(r"[\W_]+", folded(each))) for each in table.columns if each not in reserved]
    for header in table.headed(DIABETES_OR_OUTCOME):
        if any(re.search(vocabulary().follow_up, each) for each in others):
            table = _meaning(table, {header: None}).noting(
                f'"{header}" is taken for an outcome of follow-up. If it says who already has diabetes, rename it known_diabetes.'
            )
        elif not any(re.search(vocabulary().follow_up_hint, each) for each in others):
            table = _meaning(table, {header: replace(table.meanings[header], name="known_diabetes")})
    return table

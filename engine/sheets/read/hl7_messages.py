"""HL7 version 2 messages, one or many to a file: their patients, results and diagnoses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from engine.errors import GlycastError
from engine.sheets.read.entries import Fields, entries_grid, listed
from engine.sheets.read.grid import Grid

_TAKEN_BACK = ("D", "W", "X")
"""A result's status: deleted, wrong, or not to be had."""
_CORRECTED = "C"


@dataclass(frozen=True)
class _Segment:
    message: Any
    fields: Any

    def repeats(self, number: int) -> list[list[str]]:
        """The components of each repetition of a field. "" is HL7's word for an erased value."""
        text = str(self.fields[number]) if number < len(self.fields) else ""
        repeat, component = self.message.separators[2:4]
        return [
            [
                self.message.unescape(part) if part != '""' else ""
                for part in [*each.split(component), *[""] * 6]
            ]
            for each in text.split(repeat)
        ]

    def __getitem__(self, number: int) -> list[str]:
        return self.repeats(number)[0]

    def day(self, number: int) -> str:
        return re.sub(r"^(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", self[number][0])


def hl7_grid(name: str, texts: Iterable[str], encoding: str) -> Grid:
    import hl7

    people: dict[str, Fields] = {}
    entries: dict[tuple[str, ...], list[Fields]] = {}
    for text in texts:
        for message in re.split(r"(?:^|\r)(?=MSH)", re.sub(r"[\r\n\x0b\x1c]+", "\r", text))[1:]:
            try:
                parsed = hl7.parse(message)
                _gather([_Segment(parsed, fields) for fields in parsed], people, entries)
            except (hl7.HL7Exception, AssertionError, IndexError, ValueError) as error:
                raise GlycastError("sheet_error.damaged_export", name=name, format="HL7") from error
    return entries_grid(people, ((key[0], each) for key, own in entries.items() for each in own), encoding)


def _gather(
    segments: list[_Segment], people: dict[str, Fields], entries: dict[tuple[str, ...], list[Fields]]
) -> None:
    """Add one message. Entries go by patient, day and test, so that a correction replaces its result."""
    patient, day, specimen = "", segments[0].day(7), ""
    of_this_order: list[Fields] = []
    for segment in segments:
        match str(segment.fields[0]):
            case "PID":
                numbers = sorted(segment.repeats(3), key=lambda each: each[4] != "MR")
                person = dict(_details(segment))
                patient = numbers[0][0] or segment[2][0] or segment[4][0]
                if not patient:
                    # Without a number, the results stay with the name and birthday of this message.
                    patient, person["patient_id"] = f"#{len(people)}", ""
                people[patient] = people.get(patient, {}) | person
            case "OBR":
                day, of_this_order = segment.day(7) or segments[0].day(7), []
                specimen = _material(re.split("&", segment[15][0]))
            case "SPM":
                for result in of_this_order:
                    result["Specimen"] = _material(segment[4])
            case "OBX" if patient:
                result = {"Date": segment.day(14) or day, "Specimen": specimen, **_result(segment)}
                own = entries.setdefault((patient, result["Date"], result["LOINC"], result["Test"]), [])
                if segment[11][0] in (_CORRECTED, *_TAKEN_BACK[:2]):
                    own.clear()
                if segment[11][0] not in _TAKEN_BACK and result["Result"]:
                    own.append(result)
                    of_this_order.append(result)
            case "DG1" if patient:
                code, words, system, *_ = segment[3]
                diagnosis = listed("diagnoses", system or segment[2][0], code, words or segment[4][0])
                entries.setdefault((patient,), []).append({"Date": segment.day(5) or day, **diagnosis})


def _details(segment: _Segment) -> Iterator[tuple[str, str]]:
    family, given, middle, *_ = segment[5]
    details = {
        "name": " ".join(filter(None, (given, middle, family))),
        "birth_date": segment.day(7),
        "sex": segment[8][0],
        "race": segment[10][1],
        "address": ", ".join(filter(None, segment[11][:5])),
        "phone": segment[13][0] or "".join(segment[13][5:7]),
        "language": segment[15][1] or segment[15][0],
        "national_id": segment[19][0],
        "ethnicity": segment[22][1],
        "deceased": "yes" if segment[30][0] == "Y" or segment[29][0] else "",
    }
    return ((header, cell) for header, cell in details.items() if cell)


def _material(coded: list[str]) -> str:
    return " ".join(coded[:2]).strip()


def _result(segment: _Segment) -> Fields:
    test, kind, value = segment[3], segment[2][0], segment[5]
    loinc = next((test[place] for place in (0, 3) if test[place + 2].upper() in ("LN", "LOINC")), "")
    coded = kind in ("CE", "CWE", "CNE")
    return {
        "LOINC": loinc or (test[0] if re.fullmatch(r"\d{3,6}-\d", test[0]) and not test[2] else ""),
        "Test": test[1] or test[4] or ("" if loinc else test[0]),
        "Result": "".join(value[:4]).lstrip("=") if kind == "SN" else (coded and value[1]) or value[0],
        "Unit": segment[6][0] or segment[6][1],
    }

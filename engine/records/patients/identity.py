"""Who a row is about: ids for rows that have none, and names as they are compared and searched."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from engine.arrays import Flags
from engine.errors import GlycastError
from engine.records.patients.timeline import AMONG, listed
from engine.records.vault.database import Sql
from engine.records.vault.keys import CODE_ALPHABET
from engine.text.messages import Message, message, passage, verbatim
from engine.variables.cohort import Cohort
from engine.variables.days import day_of

_ACCENTS = re.compile("[\u0300-\u036f'’]")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~·・、。]+")
_ID_LENGTH = 10


def comparable(text: str) -> str:
    """Without capitals, accents or punctuation."""
    plain = text if text.isascii() else unicodedata.normalize("NFKD", text)
    return _PUNCTUATION.sub(" ", _ACCENTS.sub("", plain.casefold())).strip()


@dataclass(frozen=True, slots=True)
class NameAndBirth:
    name: str
    birth_date: date | None

    def contradicts(self, other: "NameAndBirth") -> bool:
        """A blank contradicts nothing, and "RUIZ, Ana" is "Ana Ruíz"."""
        if self.birth_date and other.birth_date and self.birth_date != other.birth_date:
            return True
        if self.name == other.name:
            return False
        mine, theirs = comparable(self.name).split(), comparable(other.name).split()
        return bool(mine and theirs) and sorted(mine) != sorted(theirs) and "".join(mine) != "".join(theirs)

    def completed_by(self, other: "NameAndBirth") -> "NameAndBirth":
        return NameAndBirth(self.name or other.name, self.birth_date or other.birth_date)

    @property
    def words(self) -> Message:
        born = [message("records.born", date=str(self.birth_date))] if self.birth_date else []
        return passage([verbatim(self.name), *born] if self.name else born, ", ")


class AnotherPatient(GlycastError):
    def __init__(self, patient_id: str, stored: NameAndBirth) -> None:
        super().__init__("records.another_patient", id=patient_id, owner=stored.words)
        self.stored = stored


def identities_of(cohort: Cohort) -> list[NameAndBirth]:
    born = cohort.values("birth_date").tolist()
    dates = {day: day_of(day) for day in set(born) if day == day}
    return list(map(NameAndBirth, cohort.text("name").tolist(), map(dates.get, born)))


def unidentified(sheet: Cohort) -> Flags:
    """Rows with no id, or with nothing but a row number: the next sheet's row 1 is somebody else."""
    ids = sheet.text("patient_id")
    distinct = set(ids.tolist())
    counts_rows = len(ids) > 1 and any(
        all(str(number) in distinct for number in range(first, first + len(ids))) for first in (0, 1)
    )
    rows: Flags = (ids == "") | (counts_rows & (sheet.text("name") == "") & ~sheet.known("birth_date"))
    return rows


def stored_identities(sql: Sql, patient_ids: set[str]) -> dict[str, NameAndBirth]:
    rows = sql.execute(
        f"SELECT patient_id, name, birth_date FROM patients WHERE patient_id {AMONG}", (listed(patient_ids),)
    )
    return {each: NameAndBirth(name, None if born is None else day_of(born)) for each, name, born in rows}


def made_id(seed: bytes) -> str:
    """The same seed gives the same id. It is 50 bits long, so that two seeds in practice never do."""
    return "G-" + "".join(CODE_ALPHABET[byte % 32] for byte in hashlib.sha256(seed).digest()[:_ID_LENGTH])

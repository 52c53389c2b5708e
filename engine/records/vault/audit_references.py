"""How the audit log names a patient: by id alone and in one spelling, so that erasure finds every mention."""

import re

_FILE = re.compile(r"(?:(?<=from )|(?<=backup to )).+|^.+(?=: [\d,]+ rows)", re.DOTALL)


def patient_reference(patient_id: str) -> str:
    return f"patient {patient_id}"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "s")


def file_in(subject: str) -> str:
    """The name of the file that an entry is about, if any. The user chose it, so it may name a patient."""
    found = _FILE.search(subject)
    return found[0] if found else ""

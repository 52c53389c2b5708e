"""How the audit log names a patient: by id alone and in one spelling, so that erasure finds every mention."""


def patient_reference(patient_id: str) -> str:
    return f"patient {patient_id}"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "s")

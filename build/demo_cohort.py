"""Writes the demo's patients: `python -m build.demo_cohort`. All are made up, and so are their names."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from engine.variables.catalogue import CATALOGUE

SHEET = Path(__file__).parents[1] / "resources" / "made-up-patients.csv"
SIZE = 300
SEED = 7

_GIVEN_NAMES = {
    "female": "Ana Beth Chiara Dolores Esi Fatima Grace Hana Inés Joy Keiko Lena Mei Noor Priya Rosa Sofía",
    "male": "Ahmed Ben Carlos Dev Emeka Felix Goran Hiro Ivan José Kofi Liam Marco Nils Omar Pablo Ravi Wei",
}
_FAMILY_NAMES = (
    "Example Sample Demo Specimen Fictive Madeup Ejemplo Muestra Exemple Beispiel Esempio Invented"
)

_FIRST = {
    **{"name": "Ana Example", "age": 54, "sex": "female", "ethnicity": "hispanic", "height": 163},
    **{"weight": 82, "waist": 98, "systolic_bp": 138, "diastolic_bp": 86, "family_history": "yes"},
    **{"fasting_glucose": 6.2, "hba1c": 5.9, "total_cholesterol": 5.4, "hdl": 1.2, "triglycerides": 2.1},
    **{"smoking": "never", "active": "no", "symptoms": "no", "known_diabetes": "no"},
}
_PARTICULAR: tuple[dict[str, object], ...] = (
    {"symptoms": "yes", "random_glucose": 13.4},
    {"random_glucose": 17.8},
    {"sex": "female", "name": "Lena Sample", "age": 31, "pregnant": "yes", "height": 166, "weight": 74},
    {"age": 16},
    {"weight": ""},
    {"systolic_bp": 1380},
    {"hba1c": "5.9 or 6.4"},
    {"glucose_lowering_medication": "yes"},
    {"sex": "female", "name": "Noor Demo", "age": 38, "gestational_diabetes": "yes"},
    {"random_glucose": 8.6, "fasting_glucose": "", "hba1c": ""},
    {"contact_status": "moved away"},
)
"""What is changed in a few patients, so that the demo shows every status."""


def patient(random: np.random.Generator) -> dict[str, object]:
    def answer(chance: float) -> str:
        return "yes" if random.random() < chance else "no"

    sex = str(random.choice(["female", "male"]))
    male, age = sex == "male", int(random.triangular(22, 52, 84))
    height = round(random.normal(176 if male else 163, 6.5))
    bmi = max(18.0, random.lognormal(np.log(27), 0.17))
    family_history = answer(0.3)
    strain = 0.09 * (bmi - 27) + 0.025 * (age - 52) + 0.3 * (family_history == "yes") + random.normal(0, 0.7)
    systolic = round(random.normal(125 + 0.35 * (age - 52) + 4 * strain, 11))
    entries: dict[str, object] = {
        "name": f"{random.choice(_GIVEN_NAMES[sex].split())} {random.choice(_FAMILY_NAMES.split())}",
        "age": age,
        "sex": sex,
        "ethnicity": random.choice(CATALOGUE["ethnicity"].choices, p=[0.14, 0.16, 0.22, 0.43, 0.05]),
        "height": height,
        "weight": round(bmi * (height / 100) ** 2, 1),
        "waist": round(random.normal(30 + 2.3 * bmi + 5 * male, 4)),
        "systolic_bp": systolic,
        "diastolic_bp": round(random.normal(26 + 0.42 * systolic, 5)),
        "family_history": family_history,
        "hypertension": answer(0.8 if systolic >= 140 else 0.12),
        "smoking": random.choice(CATALOGUE["smoking"].choices, p=[0.6, 0.25, 0.15]),
        "active": answer(0.6 - 0.12 * strain),
        "symptoms": "no",
        "known_diabetes": answer(0.025),
    }
    rise = strain + 0.3 * max(strain, 0) ** 2
    if random.random() < 0.65:
        entries["fasting_glucose"] = round(random.normal(5.25 + 0.45 * rise, 0.25), 1)
    if random.random() < 0.5:
        entries["hba1c"] = round(random.normal(5.4 + 0.28 * rise, 0.15), 1)
    if entries.keys() & {"fasting_glucose", "hba1c"} and random.random() < 0.12:
        entries["test_date"] = date(2023, 1, 1) + timedelta(days=int(random.integers(700)))
    if random.random() < 0.7:
        entries["total_cholesterol"] = round(random.normal(5.1, 0.8), 1)
        entries["hdl"] = round(random.lognormal(0.42 - 0.18 * male - 0.1 * strain, 0.16), 2)
        entries["triglycerides"] = round(random.lognormal(0.25 + 0.25 * strain, 0.35), 2)
        entries["alt"] = round(random.lognormal(3 + 0.25 * male + 0.2 * strain, 0.35))
    if random.random() < 0.3:
        health = int(np.clip(random.normal(2 + 0.5 * strain, 0.9), 0, 4))
        entries["general_health"] = CATALOGUE["general_health"].choices[health]
    return entries


def write(path: Path) -> None:
    random = np.random.default_rng(SEED)
    patients = [_FIRST, *(patient(random) for _ in range(SIZE - 1))]
    for position, changes in enumerate(_PARTICULAR, 1):
        patients[20 * position] |= {"known_diabetes": "no", **changes}
    rows = [
        # Numbers from 555-0100 to 555-0199 are kept for fiction.
        {"patient_id": f"DEMO-{number:03}", "phone": f"555-01{number % 100:02}", **entries}
        for number, entries in enumerate(patients, 1)
    ]
    names = [name for name in CATALOGUE if any(name in row for row in rows)]
    with path.open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.writer(sheet, lineterminator="\n")
        writer.writerow(CATALOGUE[name].header for name in names)
        writer.writerows([row.get(name, "") for name in names] for row in rows)


if __name__ == "__main__":
    write(SHEET)

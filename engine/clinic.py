"""A clinic's settings. They hold no patient data, so the command line reads them without a login."""

from enum import StrEnum
from typing import Literal

import msgspec

from engine.errors import GlycastError
from engine.files import home, replacing
from engine.text.languages import ENGLISH


class Population(StrEnum):
    """Whose level of risk the bundled `future` model is set to."""

    CHINA = "china"
    JAPAN = "japan"
    US = "us"
    OTHER = "other"


class Clinic(msgspec.Struct, frozen=True, kw_only=True):
    population: Population | None = None
    """There is no default, because absolute risk does not travel between countries."""
    guideline: Literal["ada", "who"] = "ada"
    raised_from: float = 0.05
    high_from: float = 0.15
    units: dict[str, str] = {}
    """The unit in which staff type and read a variable, where it is not the catalogue's first."""
    name: str = ""
    logo: bytes = b""
    report_language: str = ENGLISH
    paper: Literal["A4", "Letter"] = "A4"
    theme: Literal["system", "light", "dark"] = "system"
    records_folder: str = ""
    lock_after_minutes: int = 10

    def __post_init__(self) -> None:
        if not 0 < self.raised_from < self.high_from < 1:
            raise GlycastError("The raised band must start above 0 and below the high band.")


def load_clinic() -> Clinic:
    path = home() / "settings.json"
    if not path.exists():
        return Clinic()
    try:
        return msgspec.json.decode(path.read_bytes(), type=Clinic)
    except (OSError, msgspec.DecodeError) as error:
        raise GlycastError(f"The settings in {path} cannot be read ({error}). Delete that file.") from error


def save_clinic(clinic: Clinic) -> None:
    with replacing(home() / "settings.json") as path:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(clinic)))

"""A clinic's settings. They hold no patient data, so the command line reads them without a login."""

from importlib.resources import files
from typing import Literal

import msgspec

from engine.errors import GlycastError
from engine.files import home, replacing
from engine.populations import POPULATIONS
from engine.text.languages import ENGLISH

GUIDELINES = files("resources") / "guidelines"


def guideline_keys() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in GUIDELINES.iterdir())


class Clinic(msgspec.Struct, frozen=True, kw_only=True):
    population: str | None = None
    """A key of `resources/populations.toml`. There is no default, because risk does not travel."""
    guideline: str = "ada"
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
        if self.population not in (None, *POPULATIONS) or self.guideline not in guideline_keys():
            raise ValueError("there is no such population or guideline")
        if not 0 < self.raised_from < self.high_from < 1:
            raise GlycastError("settings.bands")


def load_clinic() -> Clinic:
    path = home() / "settings.json"
    if not path.exists():
        return Clinic()
    try:
        return msgspec.json.decode(path.read_bytes(), type=Clinic)
    except (OSError, msgspec.DecodeError) as error:
        raise GlycastError("settings.unreadable", path=str(path), cause=str(error)) from error


def save_clinic(clinic: Clinic) -> None:
    with replacing(home() / "settings.json") as path:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(clinic)))

"""The program that clinics install: a folder that needs no Python and no network."""

import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from engine import VERSION

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
DIST = ROOT / "dist"
WORK = ROOT / ".cache" / "bundle"
"""PyInstaller would otherwise work in `build`, which holds source."""

ON_WINDOWS = sys.platform == "win32"
CONSOLE, WINDOWED = "glycast", "glycast-window"
NOTICES = "THIRD-PARTY-NOTICES.txt"
MOST_STANDARD_MB = 900


@dataclass(frozen=True)
class Edition:
    neural: bool = False

    @property
    def name(self) -> str:
        return "glycast-neural" if self.neural else "glycast"

    @property
    def folder(self) -> Path:
        return DIST / self.name

    @property
    def archive(self) -> Path:
        system = f"{platform.system()}-{platform.machine()}".lower()
        return DIST / f"{self.name}-{VERSION}-{system}.{'zip' if ON_WINDOWS else 'tar.gz'}"


def program(folder: Path, name: str = CONSOLE) -> Path:
    return folder / (f"{name}.exe" if ON_WINDOWS else name)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in files_in(folder)) / 1e6

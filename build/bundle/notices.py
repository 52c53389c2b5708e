"""The licences of everything in the bundle, read from where each part was installed."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

from build.bundle import ROOT
from engine import VERSION

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|thirdpartynotices)(?!.*\.pyc?$)", re.IGNORECASE)
_RULE = "=" * 100
_PREFACE = f"""\
Glycast {VERSION} is free software under the GNU General Public License, version 3 or later: see
LICENSE.txt. It includes the works below, under their own licences. Qt is part of PySide6, and is used
under version 3 of that licence. Each model's card credits the data that the model learned from."""


@dataclass(frozen=True)
class Work:
    name: str
    texts: tuple[str, ...]


def notices(sources: Iterable[str]) -> str:
    """`sources` are the files that went into the bundle."""
    remaining = {os.path.normpath(source) for source in sources}
    works = [_python(), Work("Inter", (_read(ROOT / "resources/fonts/OFL.txt"),))]
    for distribution in sorted(distributions(), key=lambda each: each.name.lower()):
        own = {os.path.normpath(str(file.locate())) for file in distribution.files or ()}
        if own & remaining and distribution.name != "glycast":
            works.append(_of_distribution(distribution))
            remaining -= own
    works += _of_system(Path(each) for each in remaining if ".so" in each and Path(each).is_absolute())
    contents = "\n".join(f"  {work.name}" for work in works)
    parts = ("\n\n".join([f"{_RULE}\n{work.name}\n{_RULE}", *work.texts]) for work in works)
    return "\n\n".join([_PREFACE, contents, *parts]) + "\n"


def _python() -> Work:
    places = (Path(folder) / "LICENSE.txt" for folder in (sysconfig.get_path("stdlib"), sys.base_prefix))
    return Work(f"Python {platform.python_version()}", (_read(next(filter(Path.exists, places))),))


def _of_distribution(distribution: Distribution) -> Work:
    metadata = distribution.metadata
    fields = ("License-Expression", "License", "Classifier", "Author", "Home-page", "Project-URL")
    stated = (
        f"{field}: {value}"
        for field in fields
        for value in metadata.get_all(field) or ()
        if field != "Classifier" or value.startswith("License")
    )
    files = (
        Path(file.locate())
        for file in distribution.files or ()
        if _LICENCE_FILE.match(file.name) or "licenses" in file.parts[1:2]
    )
    texts = dict.fromkeys(_read(path) for path in files if path.is_file())
    return Work(f"{distribution.name} {distribution.version}", ("\n".join(stated), *texts))


def _of_system(libraries: Iterable[Path]) -> Iterator[Work]:
    """The libraries that PyInstaller copied from this computer, by their Debian packages."""
    copied = sorted({path.resolve() for path in libraries if not path.is_relative_to(sys.base_prefix)})
    if not copied:
        return
    if shutil.which("dpkg-query") is None:
        sys.exit("The licences of the system's libraries are read through dpkg. Build on Debian or Ubuntu.")
    # dpkg may know a file under /lib that lies in /usr/lib, so only the end of its path is asked for.
    search = ["dpkg-query", "--search", *(f"*/{path.parent.name}/{path.name}" for path in copied)]
    owners = subprocess.run(search, capture_output=True, text=True).stdout
    for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        yield Work(package, (_read(Path("/usr/share/doc", package, "copyright")),))
    yield Work("Licences that those packages cite", tuple(map(_read, _common_licences())))


def _common_licences() -> list[Path]:
    return [
        Path("/usr/share/common-licenses", name) for name in ("Apache-2.0", "GPL-2", "LGPL-2.1", "LGPL-3")
    ]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()

"""Where Glycast keeps its own files, and how any file is written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from platformdirs import user_data_path

from engine.errors import GlycastError

OWNER_ONLY = 0o600


def home() -> Path:
    """The folder of this user's settings, mappings, local models and, by default, patient records."""
    return Path(os.environ.get("GLYCAST_HOME") or user_data_path("Glycast", appauthor=False))


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only once it is whole.

    A `private` file cannot be read by the computer's other users.
    """
    partial = path.with_name(f".{uuid4().hex}{path.suffix}")
    with _writing_to(path):
        try:
            if private:
                partial.touch(OWNER_ONLY)
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def replacing_at_last(path: Path) -> Iterator[IO[bytes]]:
    """For slow work. Until it ends the file has no name, so even a killed process leaves nothing behind."""
    with _writing_to(path), tempfile.TemporaryFile(dir=path.parent) as nameless:
        yield nameless
        nameless.seek(0)
        with replacing(path) as partial, partial.open("wb") as file:
            shutil.copyfileobj(nameless, file)


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise GlycastError(
            "settings.unwritable", path=str(path), cause=error.strerror or str(error)
        ) from error

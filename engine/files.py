"""Where Glycast keeps its own files, and how any file is written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from platformdirs import user_data_path

from engine.errors import GlycastError


def home() -> Path:
    """The folder of this user's settings, mappings, local models and, by default, patient records."""
    return Path(os.environ.get("GLYCAST_HOME") or user_data_path("Glycast", appauthor=False))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GlycastError(
            "settings.unwritable", path=str(path), cause=error.strerror or str(error)
        ) from error

"""A sheet that is dropped on the window or pasted into it."""

from pathlib import Path

from PySide6.QtCore import QMimeData


def sheet_in(handed: QMimeData | None) -> Path | str | None:
    """The one file, or the rows copied from a spreadsheet. None for anything else, such as one cell."""
    if handed is None:
        return None
    files = [url.toLocalFile() for url in handed.urls() if url.isLocalFile()]
    if files:
        return Path(files[0]) if len(files) == 1 else None
    text = handed.text()
    return text if "\n" in text.strip() and any(separator in text for separator in "\t,;") else None

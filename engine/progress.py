"""How long work tells its caller how far it is, and learns that it should stop."""

from typing import Protocol

from engine.text.messages import Message


class Progress(Protocol):
    def __call__(self, share: float | None = None, doing: Message | None = None, /) -> object:
        """Called between steps, with the share done and the next step where known. It raises to cancel."""


def unwatched(share: float | None = None, doing: Message | None = None, /) -> None:
    """The progress of work that nobody follows."""


def stretch(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one part of the work, whose own 0 to 1 fills the whole from `start` to `end`."""

    def report(share: float | None = None, doing: Message | None = None, /) -> object:
        return progress(None if share is None else start + share * (end - start), doing)

    return report

"""How long work tells its caller how far it is, and learns that it should stop."""

from collections.abc import Callable

Progress = Callable[[float | None], object]
"""Called between steps with the share done, if known. It may raise, to cancel."""


def unwatched(share: float | None) -> None:
    """The progress of work that nobody follows."""

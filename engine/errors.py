"""The one kind of failure that users are meant to see."""


class GlycastError(Exception):
    """Something the user can put right. The message names the cause and the remedy, in plain words."""

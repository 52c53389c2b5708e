"""The one kind of failure that users are meant to see."""

from engine.text.languages import say
from engine.text.messages import Message, Value, message


class GlycastError(Exception):
    """Something the user can put right. Its message names the cause and the remedy, in plain words."""

    def __init__(self, words: Message | str, /, **values: Value) -> None:
        """Takes a message, or a message's key with the values for its gaps."""
        self.words = message(words, **values) if isinstance(words, str) else words
        super().__init__(self.words)

    def __str__(self) -> str:
        return say(self.words)

"""What a command says to the person. Standard output is kept for results."""

import sys

from engine.text.languages import say
from engine.text.messages import Message


def tell(words: Message | str) -> None:
    print(say(words), file=sys.stderr)

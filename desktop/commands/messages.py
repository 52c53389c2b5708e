"""What a command says to the person. Standard output is kept for results."""

import sys


def tell(message: str) -> None:
    print(message, file=sys.stderr)

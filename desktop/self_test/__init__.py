"""`glycast self-test`: every part of an installation at work, on made-up patients."""

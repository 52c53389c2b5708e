"""Charts. Each is plain data that paints itself, by the same code on screen and on paper."""

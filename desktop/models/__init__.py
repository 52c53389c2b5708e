"""The Models screen, and model cards on screen and on paper."""

"""The Settings screen, and the question that is asked on first use."""

"""The encrypted patient store."""

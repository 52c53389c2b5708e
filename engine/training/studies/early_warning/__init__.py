"""The early-warning study: boosters, a causally guided stack and a TabNet."""

"""What published work adds to a model: ranges of risk, and the published scores."""

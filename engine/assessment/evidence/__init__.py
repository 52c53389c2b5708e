"""What published work adds to a model: effects, deaths and old results; and the published scores."""

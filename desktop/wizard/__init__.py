"""The retrain wizard: from a clinic's own patients to a model that fits them."""

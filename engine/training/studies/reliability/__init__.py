"""The reliability study: LightGBM's probabilities against logistic regression's."""

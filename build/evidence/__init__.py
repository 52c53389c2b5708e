"""Fitting each population's level of risk to published figures."""

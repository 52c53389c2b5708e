"""Preparing, fitting, calibrating, evaluating and exporting models."""

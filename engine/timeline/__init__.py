"""Dated facts, whose they are, and the patient as of a day."""

"""What comes before any model: the guideline, each patient's status and the next step."""

"""What the items in a list of diagnoses or medicines mean, in words or in codes."""

"""The steps that two or more studies use."""

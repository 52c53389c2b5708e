"""The catalogue of variables, and the cohort that holds their values."""

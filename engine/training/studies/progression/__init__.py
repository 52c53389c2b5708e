"""The progression study: survival models of who goes from prediabetes to diabetes."""

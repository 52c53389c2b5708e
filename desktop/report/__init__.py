"""Everything that is printed: a patient's report, paged documents, and their preview."""

"""The studies' learners behind one interface, with their preparation and tuning."""

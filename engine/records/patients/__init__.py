"""What the records hold: patients, their visits and their follow-ups."""

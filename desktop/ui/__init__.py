"""The parts that every screen is built from: widgets, dialogs, the theme and background jobs."""

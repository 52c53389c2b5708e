"""The application and its main window, and what is open in it."""

"""The window, the printed report and the command line."""

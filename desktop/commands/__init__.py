"""What each command of the command line does. `desktop.cli` imports one only to run it."""

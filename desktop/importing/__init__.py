"""The dialog that shows what was made of a sheet, and asks what it leaves open."""

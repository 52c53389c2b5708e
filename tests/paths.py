"""Where the tests find the checkout and its sample sheets."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
SHEETS = ROOT / "tests" / "spreadsheets"

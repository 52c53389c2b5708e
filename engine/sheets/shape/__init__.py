"""Tables laid out in other ways than a row for each visit, brought to that layout."""

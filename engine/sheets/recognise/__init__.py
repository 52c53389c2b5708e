"""From a table of text to variables, with a question wherever there is doubt."""

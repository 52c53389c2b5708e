"""Reading a file, recognising its columns and writing results."""

"""The five published studies. Each has a folder with its recipe and its own steps."""

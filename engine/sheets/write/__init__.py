"""From results to a CSV file or a workbook."""

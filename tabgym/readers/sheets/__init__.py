"""Columns of labels, numbers and flags, from a CSV file, a DataFrame, a dict of arrays or rows."""

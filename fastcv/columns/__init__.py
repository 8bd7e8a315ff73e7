"""Columns as raw memory, and which of their rows are equal."""

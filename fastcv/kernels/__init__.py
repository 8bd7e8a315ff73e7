"""Compiled code. It knows arrays and numbers, never column names or Polars."""

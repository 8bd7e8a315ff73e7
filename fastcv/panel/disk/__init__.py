"""Panels that do not fit the budget, in temporary files."""
